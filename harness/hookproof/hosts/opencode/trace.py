"""The record of one scenario, read from what the guest wrote."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from hookproof.common.lazy import lazy
from hookproof.fakes.http import is_local
from hookproof.fakes.network import connections
from hookproof.hosts.opencode.scenario import OpenCodeScenario, Step, ToolCall, Turn
from hookproof.model.activity import Completed, Frame
from hookproof.model.trace import Run, Trace
from hookproof.sandbox.notes import Notes

_SPAWN_MARK = re.compile(r"\0(\d+)\0")


@dataclass(frozen=True)
class Error:
    name: str
    message: str
    code: str
    stderr: str  # of the shell command that failed
    specifier: str  # the import that failed
    frames: Sequence[Frame]


@dataclass(eq=False)
class Call:
    """One call into the plugin: a hook, `import`, `factory`, `execute` of its own tool, v2's `setup` or
    `transform`, or a function of a registration, such as `auth.loader`."""

    hook: str
    about: str  # the tool, the event type, or the purpose of the model request
    session: str
    file: str
    name: str  # of the export
    step: int
    tool_call: int
    ending: str = "pending"  # returned, threw, threw at once, never, or limit
    waited: float = 0  # seconds that it slept or waited for a deadline
    seconds: float = 0  # all that it took
    error: Error | None = None
    added: Sequence[str] = ()  # text that it put where the host looks
    notes: list["Note"] = field(default_factory=list)

    def noted(self, kind: str) -> list["Note"]:
        return [note for note in self.notes if note.kind == kind]


@dataclass(frozen=True)
class Note:
    """Something that happened. The kinds and their details are those of `note(...)` in the guest."""

    kind: str
    call: Call | None
    details: Mapping[str, Any]

    def __getitem__(self, key: str) -> Any:
        return self.details[key]

    @property
    def frames(self) -> list[Frame]:
        return [(file, line) for file, line in self.details.get("frames", ())]


@dataclass(frozen=True)
class ModelRequest:
    purpose: str  # title, agent or compaction
    session: str
    own: str  # the host's system prompt, before any hook
    system: Sequence[str]
    messages: Sequence[Sequence[str]]  # role and text

    @property
    def text(self) -> str:
        return "\n".join([*self.system, *(text for _, text in self.messages)])


@dataclass(frozen=True, eq=False, kw_only=True)
class OpenCodeTrace(Trace):
    """Its firings are made from `calls` and `notes`, which say more."""

    scenario: OpenCodeScenario = field(kw_only=False)
    completed: Completed  # of the host
    install: Path  # the copy of the plugin
    programs: Notes  # what the programs that the plugin started did
    files: Mapping[str, bytes]
    calls: list[Call] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    run_of: Mapping[Call, Run] = field(default_factory=dict)
    _numbered: dict[int, Call] = field(default_factory=dict)

    def read(self, lines: Iterable[str]) -> Self:
        """The plugin could write to the file too, so whatever does not fit is passed over."""
        for line in lines:
            with suppress(ValueError, KeyError, TypeError, IndexError, AttributeError):
                self._add(json.loads(line))
        return self

    def _add(self, record: dict[str, Any]) -> None:
        kind, number = record.pop("kind"), record.pop("call", None)
        if kind == "call":
            self.calls.append(Call(**record))
            self._numbered[number] = self.calls[-1]
            return
        call = None if number is None else self._numbered[number]
        if record.get("error"):
            frames = [(file, line) for file, line in record["error"]["frames"]]
            record["error"] = Error(**{**record["error"], "frames": frames})
        if call and kind == "done":
            call.ending, call.waited, call.error = record["ending"], record["waited"], record.get("error")
            call.seconds = record["seconds"]
        elif call and kind == "added":
            call.added = [text for text in record["texts"] if text]
        else:
            self.notes.append(note := Note(kind, call, record))
            if call:
                call.notes.append(note)

    def noted(self, kind: str) -> list[Note]:
        return [note for note in self.notes if note.kind == kind]

    @lazy
    def model(self) -> list[ModelRequest]:
        keys = [key.name for key in fields(ModelRequest)]
        return [ModelRequest(*(note[key] for key in keys)) for note in self.noted("request")]

    @lazy
    def rejections(self) -> list[Note]:
        return self.noted("rejected")

    @lazy
    def heard(self) -> str:
        """All that the agent's models got."""
        return "\n".join(request.text for request in self.model if request.purpose != "title")

    @property
    def loaded(self) -> list[Note]:
        """The exports that gave hooks or tools, or that registered something in a v2 `setup`."""
        return [*(note for note in self.noted("plugin") if note["keys"]), *self.noted("set-up")]

    @property
    def own_tools(self) -> list[str]:
        tables = (note["keys"].get("tool") for note in self.noted("plugin"))
        return [name for table in tables if isinstance(table, dict) for name in table]

    def session(self, name: str) -> str:
        """The id of the first session with this name in the scenario; a sub-agent's is named `child`."""
        return next((str(note["id"]) for note in self.noted("session") if note["name"] == name), "")

    @property
    def calls_a_local_service(self) -> bool:
        hosts = [note["host"] for note in self.noted("connect")] + [r.host for r in self.requests]
        uses_curl = any(is_local(aim.host) for aim in connections(self.programs))
        return uses_curl or any(map(is_local, hosts))

    def step_of(self, call: Call) -> Step | None:
        return self.scenario.steps[call.step] if call.step >= 0 else None

    def tool_call_of(self, call: Call) -> ToolCall | None:
        step = self.step_of(call)
        return (
            step.calls[call.tool_call]
            if isinstance(step, Turn) and 0 <= call.tool_call < len(step.calls)
            else None
        )

    def printed(self) -> list[tuple[Note | None, str]]:
        """Text for the terminal, each with the note of the statement or program that wrote it, if known."""
        spawns = {str(note["number"]): note for note in self.noted("spawn")}
        found: list[tuple[Note | None, str]] = [(note, note["text"]) for note in self.noted("print")]
        for stream in (self.completed.stdout, self.completed.stderr):
            pieces = ["", *_SPAWN_MARK.split(stream)]
            found += [
                (spawns.get(mark), text) for mark, text in zip(pieces[::2], pieces[1::2], strict=True) if text
            ]
        return found

    @lazy
    def printed_by(self) -> Mapping[Call | None, Sequence[tuple[Note, str]]]:
        found: dict[Call | None, list[tuple[Note, str]]] = {}
        for note, text in self.printed():
            if note:
                found.setdefault(note.call, []).append((note, text))
        return found

    def logged(self) -> list[str]:
        """All that it said to the terminal, the log or a toast."""
        told = (note for note in self.noted("client") if note["method"] in ("app.log", "tui.showToast"))
        return [*(text for _, text in self.printed()), *(json.dumps(note["body"]) for note in told)]
