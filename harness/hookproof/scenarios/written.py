"""One scenario as its author wrote it. `world` and each `expect` keep the shape that the schema gives."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.model.errors import UsageError
from hookproof.scenarios import SUFFIXES
from hookproof.scenarios.rows import rows_of
from hookproof.scenarios.validation import refusal, validate

Table = Mapping[str, Any]

# Each kind of step, with the other keys that it takes
_KINDS = {
    "event": ("tool", "with", "recording"),
    "tool": ("with", "result", "fails", "variants"),
    "prompt": ("reply",),
    "command": ("reply",),
    "subagent": ("task", "calls", "reply"),
    "call": ("with",),
    **dict.fromkeys(("session", "wait", "list", "run"), ()),
}
_OUTSIDE_SESSIONS = ("call", "wait", "list")
SCRIPT_LIMIT = 30.0  # seconds for a `run` step
MAIN = "main"  # the session of a step that names none
DECISIONS = ("denied", "asks", "approved")  # the outcomes of a call that a guard has decided
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def seconds_in(duration: str) -> float:
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(r"([\d.]+)(\w)", duration))


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class WrittenStep:
    kind: str
    spec: Table
    at: Pointer
    title: str = ""  # such as "Step 2"

    @property
    def session(self) -> str:
        return str(self.spec.get("in", MAIN))

    @property
    def subject(self) -> str:
        return str(self.spec[self.kind])

    @property
    def fields(self) -> Table:
        return dict(self.spec.get("with", {}))

    @property
    def slash_command(self) -> tuple[str, str]:
        """Its name and its arguments."""
        name, *arguments = self.subject.removeprefix("/").split(maxsplit=1)
        return name, "".join(arguments).strip()

    @property
    def task(self) -> str:
        return str(self.spec.get("task", "Look around the project."))

    @property
    def calls(self) -> list["WrittenStep"]:
        """A subagent's."""
        specs = enumerate(self.spec.get("calls", ()))
        return [WrittenStep("tool", spec, (*self.at, "calls", index)) for index, spec in specs]

    @property
    def expect(self) -> Table:
        return _expectations(self.spec)


@dataclass(frozen=True)
class WrittenScenario:
    id: str
    name: str
    document: Document
    folder: Path  # what the files that it names are relative to
    at: Pointer
    world: Table
    steps: tuple[WrittenStep, ...]
    expect: Table
    server: str | None
    variants: bool = False

    def varies(self, step: WrittenStep) -> bool:
        """Whether the step is also to be played in other spellings."""
        by_default = self.variants and step.expect.get("outcome") in DECISIONS
        return bool(step.spec.get("variants", by_default))

    @property
    def expectations(self) -> list[tuple[Pointer, Table]]:
        found = [*((step.at, step.expect) for step in self.steps), (self.at, self.expect)]
        return [((*at, "expect"), expect) for at, expect in found if expect]

    @property
    def file(self) -> Path:
        return self.folder / Path(self.document.file).name

    @property
    def snapshots(self) -> str:
        """Their folder. In `__snapshots__`, syrupy would delete them as unused."""
        return f"{self.file.name.rpartition('.hookproof.')[0]}.snapshots"

    def refusal(self, at: Pointer, message: str) -> UsageError:
        return refusal(self.document, at, message)

    def in_world(self, *keys: str) -> Pointer:
        """Where that was set: in the scenario's own world, or the file's."""
        own = (*self.at, "world", *keys)
        return own if own in self.document.lines else ("world", *keys)


def scripts_in(document: Document, folder: Path) -> Iterator[WrittenScenario]:
    validate(document)
    stem = Path(document.file).name
    for suffix in SUFFIXES:
        stem = stem.removesuffix(suffix)
    for name, body in document.value["scenarios"].items():
        at: Pointer = ("scenarios", name)
        table: Table = {"steps": body} if isinstance(body, list) else body
        steps_at = at if isinstance(body, list) else (*at, "steps")
        shared = WrittenScenario(
            f"scenario.{_slug(stem)}.{_slug(name)}",
            name,
            document,
            folder,
            at,
            _merged(document.value.get("world", {}), table.get("world", {})),
            (),
            _expectations(table),
            table.get("server"),
            table.get("variants", False),
        )
        for row, steps in rows_of(document, table["steps"], steps_at):
            id = f"{shared.id}.row-{row}" if row else shared.id
            yield replace(shared, id=id, steps=tuple(_step(document, *step) for step in steps))


def _slug(name: str) -> str:
    return (
        re.sub(r"[\W_]+", "-", unicodedata.normalize("NFC", name).lower().replace("'", "")).strip("-")
        or "unnamed"
    )


def _expectations(holder: Table) -> Table:
    expect: Table | str = holder.get("expect", {})
    return {"outcome": expect} if isinstance(expect, str) else expect


def _merged(shared: Table, own: Table) -> Table:
    """The scenario's own entries come first, since the first route that fits answers."""
    tables = {
        key: {**own[key], **shared[key], **own[key]}
        for key in ("files", "env", "routes", "binaries", "mcp", "user_config")
        if key in own and key in shared
    }
    return {**shared, **own, **tables}


def _step(document: Document, spec: Table, at: Pointer, title: str) -> WrittenStep:
    if not (kind := next((kind for kind in _KINDS if kind in spec), None)):
        raise refusal(document, at, f"a step needs one of: {', '.join(_KINDS)}")
    for key in spec:
        if key not in (kind, "expect", *_KINDS[kind]) and (key != "in" or kind in _OUTSIDE_SESSIONS):
            advice = "; start another step with `- `" if key in _KINDS else ""
            raise refusal(document, (*at, key), f"`{key}` does not go with `{kind}`{advice}")
    return WrittenStep(kind, spec, at, title)
