"""The record of one scenario."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.fakes.world_extras import Folders
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookScenario, RunScript, Step
from hookproof.model.activity import Change, Completed
from hookproof.model.sandbox import Process
from hookproof.model.scenario import Event
from hookproof.model.trace import Firing, Run, Trace, masked, stand_ins_for
from hookproof.sandbox.notes import Notes

_IDS = (
    "session_id",
    "transcript_path",
    "hook_event_name",
    "prompt_id",
    "tool_use_id",
    "sessionId",
    "turn_id",
    "timestamp",
)
_ALIKE = ("tool_name", "cwd", "permission_mode", "effort")  # in most events, so they come last


@dataclass(frozen=True)
class WorldPaths:
    world: Path
    home: Path
    project: Path
    cwd: Path
    install: Path  # the copy of the target
    data: Path
    transcripts: Path

    @property
    def stand_ins(self) -> dict[str, str]:
        innermost_first = {
            "<plugin>": self.install,
            "<project>": self.project,
            "~": self.home,
            "<scratch>": self.world,
        }
        return stand_ins_for(innermost_first)

    @property
    def folders(self) -> Folders:
        return Folders(self.world, self.home, self.project, self.install, self.data)

    @property
    def made_up_file(self) -> Path:
        """For an option that asks for a file, or for its folder."""
        return self.home / "made-up-folder/made-up-file"

    def masked(self, text: str) -> str:
        return masked(text, self.stand_ins)

    def cwd_during(self, event: Event) -> Path:
        """A session starts in the project's own folder, wherever it goes afterwards."""
        return self.project if event.variant == "startup" else self.cwd


@dataclass(frozen=True, eq=False)
class HookRun(Run):
    handler: Hook
    answer: Answer
    scenario: HookScenario
    places: WorldPaths
    time_limit: float
    had_transcript: bool
    notes_folder: str
    exports: str = ""  # what it wrote to the host's file of exported variables
    notes: Notes = field(default_factory=Notes)
    survivors: tuple[Process, ...] = ()  # still running when the scenario ended
    written: Mapping[str, str] = field(default_factory=dict)  # files' texts, where something is supplied
    bytes_read: int = 0  # by all the event's handlers, where the world counts them
    transcript_size: int = 0  # in bytes, likewise

    def sent(self, key: str) -> Any:
        """A top-level field of its input, however the event's dialect spells it. None if there is none."""
        return self.handler.facts.value_in(self.payload, key)

    @property
    def tool(self) -> str | None:
        return self.handler.facts.tool_in(self.payload)

    @property
    def shared_input(self) -> Mapping[str, Any]:
        """The tool's input under the shared names, such as `file_path`."""
        return self.handler.host_facts.shared_call(self.tool or "", self.sent("tool_input"))[1]


@dataclass(frozen=True)
class HookFiring(Firing):
    runs: tuple[HookRun, ...] = ()
    not_run: tuple[tuple[Hook, str], ...] = ()

    @property
    def gist(self) -> Mapping[str, Any]:
        keys = sorted(self.payload, key=_ALIKE.__contains__)
        return {key: self.payload[key] for key in keys if key not in _IDS}


@dataclass(frozen=True)
class ScriptRun:
    """What came of a `RunScript`. None of it counts as a hook's doing."""

    script: RunScript
    completed: Completed
    changes: tuple[Change, ...]
    notes: Notes
    step: int = 0


@dataclass(frozen=True, eq=False)
class HookTrace(Trace):
    scenario: HookScenario
    firings: tuple[HookFiring, ...] = ()
    unplayed: tuple[tuple[Step, str], ...] = ()  # steps that the real host could not play, each with why
    script_runs: tuple[ScriptRun, ...] = ()

    @property
    def runs(self) -> list[HookRun]:
        return [run for firing in self.firings for run in firing.runs]
