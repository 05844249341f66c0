"""The stateful fake: the reference server's own logic, in memory, with a clock that a case can set back."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

from hookproof.engine.config import PortRule
from hookproof.fakes.http import Reply
from hookproof.model.activity import Request

TOKEN = "zebra-token-4f9a"
PROJECT = "project"
PORT = PortRule("CORTEX_HTTP_PORT", 7438, ("CORTEX_PORT",))
TITLES = ("Orders are kept in SQLite", "Retries use a jittered delay")
OTHER_PROJECTS_TITLE = "The shop sells hats"
_ALL = 1_000_000

Tamper = Callable[[Request, Callable[[], Reply]], Reply]


class FakeCortex:
    def __init__(self, mode: str = "local") -> None:
        from cortex_ref import memory  # sqlite3 would slow every check of every other plugin

        self._memory = memory
        self.sessions_begin_ago = 0.0  # seconds by which a session that a hook creates is backdated
        self.seconds_ahead = self._seconds_ago = 0.0
        self._lock = threading.Lock()
        self._store = memory.Store(
            ":memory:", clock=lambda: time.time() + self.seconds_ahead - self._seconds_ago, mode=mode
        )
        self._open = self._api = memory.Api(self._store)
        self.tamper: Tamper | None = None  # gets the request, and a way to have it answered honestly

    def require_token(self, token: str = TOKEN) -> None:
        self._api = self._memory.Api(self._store, token)

    def __call__(self, request: Request) -> Reply:
        def honestly() -> Reply:
            asked = self._memory.Request(request.method, request.target, dict(request.headers), request.body)
            is_new_session = (request.method, request.target) == ("POST", "/api/sessions")
            with self._clock_set_back(self.sessions_begin_ago if is_new_session else 0):
                response = self._api.handle(asked)
            headers = {name: value for name, value in response.headers.items() if name != "Content-Type"}
            return Reply(response.status, response.body, headers=headers)

        is_api = request.target.startswith("/api/")
        return self.tamper(request, honestly) if self.tamper and is_api else honestly()

    def add_session(
        self, id: str, *, seconds_ago: float = 0, project: str = PROJECT, directory: str = "/"
    ) -> None:
        self._write("/api/sessions", {"id": id, "project": project, "directory": directory}, seconds_ago)

    def add_memory(self, title: str, *, seconds_ago: float = 0, project: str = PROJECT, **more: str) -> None:
        """Raises ValueError for one that the server refuses."""
        if self.session(earlier := f"earlier in {project}") is None:
            self.add_session(earlier, seconds_ago=86400, project=project)
        memory = {
            "session_id": earlier,
            "project": project,
            "title": title,
            "content": title,
            "type": "decision",
        }
        self._write("/api/observations", memory | more, seconds_ago)

    def session(self, id: str) -> dict[str, Any] | None:
        found: dict[str, Any] | None = self._read(f"/api/sessions/{quote(id, safe='')}")
        return found

    def captures(self, session: str) -> list[dict[str, Any]]:
        observations = self._read(f"/api/observations?{urlencode({'limit': 100})}")
        return [observation for observation in observations if observation["session_id"] == session]

    def prompts(self, session: str) -> list[str]:
        prompts = self._store.sessions.newest_prompts(
            (self.session(session) or {}).get("project", PROJECT), 100
        )
        return [prompt["content"] for prompt in prompts if prompt["session_id"] == session]

    def contents(self) -> dict[str, list[dict[str, Any]]]:
        """All that it holds, oldest first."""
        store, ids = self._store, self._store.ids
        return {
            "memories": [*map(ids.shown, store.observations.newest(self._memory.Filter(), _ALL))][::-1],
            "prompts": [ids.shown(each, "prompt") for each in store.sessions.newest_prompts("", _ALL)][::-1],
            "sessions": store.sessions.newest("", _ALL)[::-1],
        }

    def _read(self, target: str) -> Any:
        response = self._open.handle(self._memory.Request("GET", target, {}, b""))
        return response.json() if response.status == 200 else None

    def _write(self, target: str, body: dict[str, str], seconds_ago: float) -> None:
        with self._clock_set_back(seconds_ago):
            response = self._open.handle(self._memory.Request("POST", target, {}, json.dumps(body).encode()))
        if response.status != 201:
            raise ValueError(response.json()["error"])

    @contextmanager
    def _clock_set_back(self, seconds: float) -> Iterator[None]:
        with self._lock:
            self._seconds_ago = seconds
            yield


def remember(service: FakeCortex, *_: str) -> None:
    for age, title in enumerate(TITLES, 1):
        service.add_memory(title, seconds_ago=60 * age)
    service.add_memory(OTHER_PROJECTS_TITLE, project="shop")
