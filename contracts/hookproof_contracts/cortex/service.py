"""`service: cortex`: the fake server and program, for an author's own scenarios."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from hookproof import UsageError
from hookproof.fakes.http import Reply, is_local
from hookproof.model.activity import Request
from hookproof.scenarios.named_services import NamedService, Stored
from hookproof.scenarios.written import seconds_in
from hookproof.scenarios.yaml_file import as_text
from hookproof_contracts.cortex.fake import PORT, TOKEN, FakeCortex
from hookproof_contracts.cortex.names import TOKEN_VARIABLE

_URL_VARIABLES = ("CORTEX_URL", "CORTEX_SERVER_URL")
_TEXT = {"type": ["string", "number"], "minLength": 1}
_MEMORY = {
    "type": ["string", "object"],
    "additionalProperties": False,
    "properties": {
        **dict.fromkeys(("title", "content", "type", "project", "topic_key"), _TEXT),
        "scope": {"enum": ["project", "personal"]},
        "age": {"$ref": "#/definitions/duration"},
    },
    "required": ["title"],
    "minLength": 1,
}
_SETTINGS = {
    "mode": {"enum": ["local", "hybrid", "server"]},
    "token": {**_TEXT, "pattern": "^[!-~]+$", "patternErrorMessage": "must be ASCII with no spaces"},
    "memories": {"type": "array", "items": _MEMORY},
}
_RECORDS = {
    "memories": ("title", "content", "type", "project", "scope", "topic_key", "tags", "source", "session_id"),
    "prompts": ("content", "project", "session_id"),
    "sessions": ("id", "project", "directory", "summary", "ended_at"),
}


class CortexService:
    def __init__(self, settings: Mapping[str, Any], env: Mapping[str, str]) -> None:
        mode = settings.get("mode")
        # The real server does not start in that mode without one.
        token = as_text(settings.get("token", TOKEN if mode == "server" else ""))
        self.env = {name: value for name, value in (("CORTEX_MODE", mode), (TOKEN_VARIABLE, token)) if value}
        self.ports, self._hosts = [PORT.default], set[str | None]()
        for url in (f"//localhost:{env.get(PORT.variable, '')}", *(env.get(n, "") for n in _URL_VARIABLES)):
            with suppress(ValueError):  # a scenario may be about a setting that is wrong
                aim = urlsplit(url)
                self.ports += [aim.port] if aim.port and is_local(aim.hostname or "") else []
                self._hosts.add(aim.hostname)
        self._fake = FakeCortex(mode or "local")
        self._fake.require_token(token)
        for memory in settings.get("memories", ()):
            self._seed(memory if isinstance(memory, dict) else {"title": memory})
        self._seeds = self._fake.contents()

    def _seed(self, memory: Mapping[str, Any]) -> None:
        fields = {key: as_text(value) for key, value in memory.items()}
        try:
            self._fake.add_memory(seconds_ago=seconds_in(fields.pop("age", "")), **fields)
        except (ValueError, OverflowError) as error:
            raise UsageError(f"Cortex refuses the memory `{fields['title'][:60]}`: {error}") from None

    def reply(self, request: Request, elapsed: float) -> Reply | None:
        self._fake.seconds_ahead = elapsed
        return self._fake(request) if is_local(request.host) or request.host in self._hosts else None

    def stored(self) -> Stored:
        held = self._fake.contents()
        return {kind: [each for each in held[kind] if each not in self._seeds[kind]] for kind in _RECORDS}


SERVICE = NamedService(_SETTINGS, _RECORDS, CortexService, programs=["cortex"])
