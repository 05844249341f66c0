"""The record of one scenario."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.fakes.http import Request
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.outcome import Outcome
from hookproof.hosts.command_hooks.plugin import Handler
from hookproof.hosts.command_hooks.scenario import Event, Scenario, Step
from hookproof.sandbox.box import Process
from hookproof.sandbox.files import Change
from hookproof.sandbox.notes import Notes
from hookproof.sandbox.supervise import Completed


@dataclass(frozen=True)
class WorldPaths:
    world: Path
    home: Path
    project: Path
    cwd: Path
    install: Path  # the copy of the target
    data: Path
    transcripts: Path

    def masked(self, text: str) -> str:
        """`text` with stand-ins for the scratch paths, which differ from run to run."""
        innermost_first = (
            (self.install, "<plugin>"),
            (self.project, "<project>"),
            (self.home, "~"),
            (self.world, "<scratch>"),
        )
        for path, stand_in in innermost_first:
            text = text.replace(str(path), stand_in)
        return text

    def cwd_during(self, event: Event) -> Path:
        """A session starts in the project's own folder, wherever it goes afterwards."""
        return self.project if event.variant == "startup" else self.cwd


@dataclass(frozen=True, eq=False)
class Run:
    """One handler on one event. Requests and changes are the event's, which other handlers may share."""

    handler: Handler
    event: Event
    payload: Mapping[str, Any]
    completed: Completed
    answer: Answer
    scenario: Scenario
    places: WorldPaths
    time_limit: float
    had_transcript: bool
    notes_folder: str
    exports: str = ""  # what it wrote to the host's file of exported variables
    requests: tuple[Request, ...] = ()
    changes: tuple[Change, ...] = ()
    notes: Notes = field(default_factory=Notes)
    survivors: tuple[Process, ...] = ()  # still running when the scenario ended


@dataclass(frozen=True)
class Firing:
    event: Event
    payload: Mapping[str, Any]
    outcome: Outcome
    runs: tuple[Run, ...]
    not_run: tuple[tuple[Handler, str], ...]  # the event's other handlers, each with the reason
    step: int = 0  # the index of the scenario's step that led to it


@dataclass(frozen=True)
class Trace:
    scenario: Scenario
    firings: tuple[Firing, ...]
    requests: tuple[Request, ...]
    unplayed: tuple[tuple[Step, str], ...] = ()  # steps that the real host could not play, each with why

    @property
    def runs(self) -> list[Run]:
        return [run for firing in self.firings for run in firing.runs]
