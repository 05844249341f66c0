"""The record of one scenario, in terms that fit every host. A host adds its own details in subclasses."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from hookproof.model.activity import Change, Completed, Connection, NotedCall, Request
from hookproof.model.coverage import Coverage, Lines
from hookproof.model.outcome import Outcome
from hookproof.model.scenario import Event, Scenario


@dataclass(frozen=True, eq=False)
class Handler:
    """One hook, tool or server of a plugin."""

    command: str  # what it runs, on one line
    file: str | None = None  # where it is declared
    line: int | None = None


@dataclass(frozen=True, eq=False)
class Run:
    """One handler on one event. Requests and changes may be shared with the event's other handlers."""

    handler: Handler
    event: Event
    payload: Mapping[str, Any]
    completed: Completed
    _: KW_ONLY
    result: str = "ok"  # in a word or two, such as "block", "threw" or "hung"
    went_wrong: bool = False
    error: str | None = None
    spawns: Sequence[NotedCall] = ()
    connections: Sequence[Connection] = ()  # refused ones too
    requests: tuple[Request, ...] = ()
    changes: tuple[Change, ...] = ()
    rerun: str | None = None  # the command that repeats it
    covered: Lines = field(default_factory=dict)  # where a tracer can tell this run's lines from others'
    reached: bool | None = None  # whether the plugin's own code started; None where no tracer can tell


@dataclass(frozen=True)
class Firing:
    """One event, its runs, and what came of them together."""

    event: Event
    payload: Mapping[str, Any]
    outcome: Outcome
    runs: Sequence[Run] = ()
    not_run: Sequence[tuple[Handler, str]] = ()  # the event's other handlers, each with the reason
    step: int = 0  # the index of the scenario's step that led to it
    requests: Sequence[Request] = ()

    @property
    def gist(self) -> Mapping[str, Any]:
        """The part of the payload that tells this event from others."""
        return self.payload

    @property
    def is_quiet(self) -> bool:
        """No handler did anything that anyone would notice."""
        outcome = self.outcome
        has_acted = any(
            run.went_wrong or run.connections or run.completed.stdout or run.completed.stderr
            for run in self.runs
        )
        return not (
            has_acted or self.requests or outcome.effect != "none" or outcome.deliveries or outcome.dropped
        )


@dataclass(frozen=True, eq=False)
class Trace:
    scenario: Scenario
    firings: Sequence[Firing] = ()
    requests: Sequence[Request] = ()
    stand_ins: Mapping[str, str] = field(default_factory=dict)  # by scratch path, innermost first
    coverage: Coverage = field(default_factory=Coverage, kw_only=True)

    @property
    def runs(self) -> Sequence[Run]:
        return [run for firing in self.firings for run in firing.runs]

    def masked(self, text: str) -> str:
        return masked(text, self.stand_ins)


def stand_ins_for(folders: Mapping[str, Path | None]) -> dict[str, str]:
    """Where two names are given for one folder, the first stands in."""
    stand_ins: dict[str, str] = {}
    for name, folder in folders.items():
        if folder:
            stand_ins.setdefault(str(folder), name)
    return stand_ins


def masked(text: str, stand_ins: Mapping[str, str]) -> str:
    """`text` without the scratch paths, which differ from run to run."""
    for path, stand_in in stand_ins.items():
        text = text.replace(path, stand_in)
    return text
