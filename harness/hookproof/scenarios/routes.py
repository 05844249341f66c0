"""The fake service of a scenario: its routes, then its cassette, then its `service`."""

import json
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Protocol, Self
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from hookproof.fakes.http import REFUSE, Behaviour, Reply, is_local
from hookproof.model.activity import Request
from hookproof.scenarios.named_services import RunningService, Stored, named_in, spec_of
from hookproof.scenarios.texts import each_text, fits_glob
from hookproof.scenarios.written import Table, listed
from hookproof.scenarios.yaml_file import as_text

_UNKNOWN = Reply(501, b'{"error":"the scenario has no answer for this request"}')
_HANG_UP = Reply(body=b"", raw=True)


class Unanswered(Exception):
    """Completes "The plugin sent ..."."""


class Recording(Protocol):
    def reply(self, request: Request) -> Reply:
        """Raises Unanswered."""


def url_of(request: Request) -> str:
    scheme, usual = ("https", 443) if request.secure else ("http", 80)
    host = f"[{request.host}]" if ":" in request.host else request.host
    return f"{scheme}://{host}{'' if request.port == usual else f':{request.port}'}{request.target}"


def json_of(body: bytes | str) -> Any:
    """None where it is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None


def spellings_of(text: str) -> list[str]:
    """A body as sent and with its escapes undone, so that no encoding hides a text in it."""
    plain: list[str] = []
    each_text(json_of(text), lambda piece: plain.append(piece) or piece)  # type: ignore[func-returns-value]
    return [text, "\n".join(plain) if plain else unquote_plus(text)]


@dataclass(frozen=True)
class Aim:
    """`POST /path?a=1` or `GET https://host/path`. What it leaves out may be anything."""

    method: str
    scheme: str
    host: str
    port: int | None
    path: str
    query: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, text: str, fill: Callable[[str], str] = str) -> Self:
        """Raises ValueError."""
        method, _, url = text.rpartition(" ")
        parts = urlsplit(url if "://" in url.partition("?")[0] else f"//{url}")
        query = tuple((key, fill(value)) for key, value in parse_qsl(parts.query, keep_blank_values=True))
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme)
        return cls(
            method.strip(), parts.scheme, parts.hostname or "", port, fill(unquote(parts.path)) or "/*", query
        )

    def fits(self, request: Request) -> bool:
        path, _, query = request.target.partition("?")
        sent = parse_qsl(query, keep_blank_values=True)
        is_there = not self.host or (
            (fits_glob(self.host, request.host) or (is_local(self.host) and is_local(request.host)))
            and (self.port, self.scheme == "https") == (request.port, request.secure)
        )
        return (
            is_there
            and self.method in ("", request.method)
            and fits_glob(self.path, unquote(path))
            and all(any(k == key and fits_glob(value, v) for k, v in sent) for key, value in self.query)
        )


def nearest(text: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(text[:2000], list(known), n=1, cutoff=0)), None)


def _start(world: Table) -> RunningService | None:
    env = {name: as_text(value) for name, value in world.get("env", {}).items()}
    return service.start(spec_of(world), env) if (service := named_in(world)) else None


class Service:
    def __init__(self, world: Table, recording: Recording | None, fill: Callable[[str], str]) -> None:
        self._routes: Table = world.get("routes", {})
        self._recording, self._fill = recording, fill
        self.named = _start(world)
        self._otherwise = str(world["service"]) if "service" in world else None
        self._uses, self._lock = Counter[str](), threading.Lock()
        self.unanswered: list[tuple[Request, str]] = []

    def __call__(self, request: Request, elapsed: float = 0) -> Reply:
        if route := next(
            (route for route in self._routes if Aim.parse(route, self._fill).fits(request)), None
        ):
            with self._lock:
                self._uses[route] += 1
                return self._reply(listed(self._routes[route])[: self._uses[route]][-1])
        why = ""
        if self._recording:
            try:
                return self._recording.reply(request)
            except Unanswered as error:
                why = str(error)
        if self.named:
            with self._lock:
                if reply := self.named.reply(request, elapsed):
                    return reply
            why = why or "which neither a route nor the service answers."
        elif self._otherwise or not (self._routes or self._recording):
            return _HANG_UP if self._otherwise == REFUSE else Behaviour(self._otherwise or "ok").reply(0)
        near = nearest(f"{request.method} {request.target}", self._routes)
        self.unanswered.append((request, why or f"which no route answers. The nearest is `{near}`."))
        return _UNKNOWN

    def stored(self) -> Stored:
        with self._lock:
            return self.named.stored() if self.named else {}

    def _reply(self, spec: Any) -> Reply:
        if not isinstance(spec, dict):
            spec = {"text" if isinstance(spec, str) else "status": spec}
        headers = {
            name.lower(): self._fill(as_text(value)) for name, value in spec.get("headers", {}).items()
        }
        headers.pop("content-length", None)
        if "text" in spec:
            body, kind = self._fill(as_text(spec["text"])), "text/plain; charset=utf-8"
        else:
            body, kind = json.dumps(each_text(spec.get("json", {}), self._fill)), "application/json"
        kind, status = headers.pop("content-type", kind), int(spec.get("status", 200))
        sent = b"" if status in (204, 304) else body.encode()
        return Reply(status, sent, kind, spec.get("stall", False), headers=headers)
