"""What a real host is started for."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookScenario, ToolCall, Turn
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.scenario import Event

GUEST = Path(__file__).resolve().with_name("guest")
PYTHON = (os.path.realpath(sys.executable), "-I", "-S", "-B")


@dataclass(frozen=True)
class Setting:
    program: Path
    plugin: LoadedPlugin
    scenario: HookScenario
    places: WorldPaths
    env: Mapping[str, str]  # as the simulated host gives it

    @property
    def folder(self) -> Path:
        return self.places.world / "driver"

    @property
    def events(self) -> list[Event]:
        return [step for step in self.scenario.steps if isinstance(step, Event)]

    @property
    def tools(self) -> list[str]:
        """Those that the steps call."""

        def named(steps: Iterable[object]) -> Iterator[str | None]:
            for step in steps:
                yield step.tool if isinstance(step, Event | ToolCall) else None
                yield from named(step.calls if isinstance(step, Turn) else getattr(step, "inner", ()))

        return list(dict.fromkeys(filter(None, named(self.scenario.steps))))

    @property
    def answer_file(self) -> Path:
        """What the stand-in for MCP servers gives for the next call."""
        return self.folder / "answer.json"

    def stand_in_for(self, tools: Iterable[str]) -> list[str]:
        return [*PYTHON, str(GUEST / "stand_in.py"), str(self.answer_file), *dict.fromkeys(tools)]

    @property
    def host_path(self) -> str:
        """Fakes and shims are for the plugin's programs, and the host must not meet them."""
        return self.env["PATH"].removeprefix(f"{self.places.world}/bin:")
