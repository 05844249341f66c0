"""What a test gets back from a play."""

import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from hookproof.model.activity import Request
from hookproof.model.errors import UsageError
from hookproof.scenarios.expectations import Seen
from hookproof.scenarios.named_services import Stored
from hookproof.scenarios.programs import Spawn
from hookproof.scenarios.routes import json_of, url_of
from hookproof.scenarios.texts import each_text


@dataclass(frozen=True)
class Sent:
    """One request."""

    method: str
    url: str
    path: str
    text: str
    headers: Mapping[str, str] = field(repr=False)  # names in lower case

    @classmethod
    def of(cls, request: Request, text: str) -> Self:
        return cls(request.method, url_of(request), request.target.partition("?")[0], text, request.headers)

    @property
    def json(self) -> Any:
        return json_of(self.text)


class Played:
    """All steps together, with the outcome of the last. `steps` has each alone."""

    def __init__(self, seen: Seen, steps: Sequence["Played"] = (), *, is_idle: bool, row: str = "") -> None:
        happened, stage = seen.happened, seen.stage
        self._seen, self._row = seen, row
        self._outcomes = ("ignored",) if is_idle and "ignored" in happened.outcomes else happened.outcomes
        self.steps = list(steps)
        self.outcome: str | None = next(iter(self._outcomes), None)
        self.model, self.user = seen.text("model"), seen.text("user")
        self.stdout, self.stderr, self.exit = seen.text("stdout"), seen.text("stderr"), happened.exit
        self.result = stage.stand_ins.mask(happened.result)
        self.input: Mapping[str, Any] | None = each_text(happened.input, stage.stand_ins.mask)
        self.outputs: Sequence[Mapping[str, Any]] = each_text(happened.outputs, stage.stand_ins.mask)
        self.json: Any = each_text(happened.json, stage.stand_ins.mask)
        self.mcp_calls: list[tuple[str, Mapping[str, Any]]] = seen.mcp_calls

    @property
    def denied(self) -> bool:
        return "denied" in self._outcomes

    @property
    def allowed(self) -> bool:
        """False for a plugin that no step reached, which would allow anything."""
        return "allowed" in self._outcomes

    @property
    def requests(self) -> list[Sent]:
        if not self._seen.stage.is_up:
            raise UsageError(
                'no service was up, so no request was seen; add a route, or set `service = "ok"`'
            )
        return [Sent.of(request, self._seen.body(request)) for request in self._seen.requests]

    @property
    def spawns(self) -> list[Spawn]:
        if not self._seen.stage.sees_spawns:
            raise UsageError("no program was faked or watched, so no call was seen; use `binary` or `watch`")
        return list(self._seen.spawns)

    @property
    def stored(self) -> Stored:
        """By the end of this step, or of all."""
        if not self._seen.stage.service.named:
            raise UsageError("no service that stores was up; set `service` to the name of one")
        return self._seen.stored

    @property
    def files(self) -> Mapping[str, str]:
        """After the last step, those that were given or written."""
        if not self.steps:
            raise UsageError("files are kept only after the last step; ask the whole play for them")
        return self._seen.stage.files

    @property
    def modes(self) -> Mapping[str, int]:
        """The permissions of each of `files`."""
        return {name: stat.S_IMODE(self._seen.stage.modes[name]) for name in self.files}

    @property
    def links(self) -> list[str]:
        """The paths that are symbolic links after the last step."""
        return [name for name, mode in self._seen.stage.modes.items() if stat.S_ISLNK(mode)]

    @property
    def for_snapshot(self) -> str:
        """What the model and the user got, with stand-ins for scratch paths, ids and times."""
        return self._seen.for_snapshot

    def __repr__(self) -> str:
        clues = " ".join(dict.fromkeys(self._seen.happened.clues))
        return f"<{self._row}{self.outcome}: model={self.model[:200]!r} user={self.user[:200]!r}. {clues}>"
