"""A host for one plugin: plays scenarios in sandboxes."""

import os
import re
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import closing, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof.coverage.meter import Meter
from hookproof.dependencies.runners import Runners
from hookproof.engine.lab import Lab
from hookproof.fakes import mcp as fake_mcp
from hookproof.fakes.planted_files import plant_in_tmp
from hookproof.fakes.program_counter import count_programs
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.measured import measured
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin, LoadProblem
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.hosts.command_hooks.session import EventOrder
from hookproof.hosts.command_hooks.stage import lay_out, session_environment
from hookproof.hosts.command_hooks.trace import HookTrace, WorldPaths
from hookproof.model.activity import Completed
from hookproof.model.host import Host
from hookproof.sandbox.project import Projects
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.source import programs
from hookproof.source.syntax import Script

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.reused_traces import ReusedTraces

_PORT = re.compile(r"(?:localhost|127\.0\.0\.1)[:/](\d{2,5})\b|port.{1,40}?\b(\d{4,5})\b", re.IGNORECASE)
_MOST_PORTS = 8


class HookHost(Host[HookScenario, HookTrace]):
    """Each host adds its reader of answers and its order of events."""

    dispatcher: type[Dispatcher] = Dispatcher

    def __init__(self, plugin: LoadedPlugin, lab: Lab) -> None:
        super().__init__(lab.traces, plugin.handlers)
        self.plugin, self.facts, self.lab = plugin, plugin.facts, lab
        self.code = code = plugin.code
        self.scripts: dict[Hook, list[Script]] = {h: code.reachable_from(h.script) for h in plugin.handlers}
        self.all_scripts = list(
            dict.fromkeys(script for scripts in self.scripts.values() for script in scripts)
        )
        words = {word for script in self.all_scripts for word in programs.PROGRAM_NAME.findall(script.text)}
        self.toolchain = find_toolchain(words)
        self.meter = Meter(plugin.shipment, self.all_scripts)
        self._runners = Runners(" ".join(words), self.toolchain)
        self.readable = [*self.toolchain.runtimes, *plugin.packages.readable, *self._runners.readable]
        self._projects = Projects(lab.sandboxes, self.toolchain.which("git"))
        self._reused_traces = self._traces_to_reuse()

    @abstractmethod
    def read_answer(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> Answer: ...

    @abstractmethod
    def order(self, dispatcher: Dispatcher) -> EventOrder: ...

    def why_refused(self, handler: Hook) -> str | None:
        """Why the host loads this handler's command and then does not start it."""
        return None

    def load_problems(self) -> list[LoadProblem]:
        """What a real host says of the plugin's files. A simulated one has only `plugin.problems`."""
        return []

    @cached_property
    def _tripwires(self) -> set[str]:
        """Missing programs that the plugin calls and never probes for, so that a stand-in changes nothing."""
        unprobed = self._called - programs.probed(self.all_scripts)
        return {name for name in unprobed if not self.toolchain.which(name)}

    @cached_property
    def _called(self) -> set[str]:
        return {command.program for _, command in programs.calls(self.all_scripts)}

    @cached_property
    def _catches(self) -> bool:
        return any(script.language == "javascript" and "catch" in script.text for script in self.all_scripts)

    @cached_property
    def ports(self) -> list[int]:
        found = (int(m[1] or m[2]) for script in self.all_scripts for m in _PORT.finditer(script.code))
        return [port for port in dict.fromkeys(found) if port < 65536][:_MOST_PORTS]

    def stage(self, folder: Path, scenario: HookScenario) -> tuple[WorldPaths, dict[str, str]]:
        places = lay_out(folder, self.plugin, scenario.world, self._projects)
        env = session_environment(places, self.plugin, scenario.world, self.toolchain, self._tripwires)
        self._runners.install(folder, self.lab.sandboxes)
        if scenario.world.counts_programs:
            env["PATH"] = count_programs(folder / "counted", sorted(self._called), env["PATH"])
        if self._catches:
            env["HOOKPROOF_CATCHES"] = "1"
        return places, env | self.meter.start(places.install, folder)

    def start(self, scenario: HookScenario, key: Hashable = None) -> Future[HookTrace]:
        """Play it beside others. Those with one `key` are played once."""
        label, waits = f"{self.plugin.target.path}: {scenario.name}", scenario.world.service.name == "stall"
        return self.lab.start(label, partial(self.play, scenario), key=key, mostly_waits=waits)

    @contextmanager
    def opened(self, scenario: HookScenario) -> Iterator[EventOrder]:
        """A simulated session in the scenario's world, with nothing played yet."""
        fakes = [fake_mcp.FOLDER, *scenario.world.mcp_fakes.values()] if scenario.world.mcp_fakes else []
        with self.lab.sandboxes.open([*self.readable, *fakes]) as (box, folder):
            places, env = self.stage(folder, scenario)
            plant_in_tmp(scenario.world.files, places.folders, box)
            dispatcher = self.dispatcher(
                box,
                self.plugin,
                scenario,
                places,
                env,
                {*self.ports, *scenario.world.ports},
                self.read_answer,
            )
            with closing(dispatcher.network):
                yield self.order(dispatcher)

    @cached_property
    def _machine(self) -> object:
        """What a run depends on beyond the files of its sandbox."""
        plugin, folders = self.plugin, self.toolchain.folders
        installed = [(folder, os.stat(folder).st_mtime_ns) for folder in folders if os.path.isdir(folder)]
        return plugin.target.key, plugin.config, plugin.package_places, installed, sorted(self.readable)

    def _traces_to_reuse(self) -> "ReusedTraces | None":
        if not self.lab.memory:
            return None
        from hookproof.hosts.command_hooks.reused_traces import ReusedTraces

        # All that `stage` and `opened` take from the code of scripts that may never run
        packages = (
            re.findall(r"node_modules/[\w@./-]+", self.plugin.text) if self.plugin.package_places else ()
        )
        names = [sorted(part) for part in (self._tripwires, self._runners.names, packages)]
        setting = self._machine, self.plugin.env, names, self.ports, self._catches, self.meter.uv_reads
        return ReusedTraces(self.lab.memory, self.plugin, self.scripts, self.meter, setting)

    def _play(self, scenario: HookScenario) -> HookTrace:
        """Under --watch some is reused, unless the world has a mind of its own or cannot all be seen."""
        world = scenario.world
        has_a_mind = world.runner or world.responder or world.extras or world.mcp_fakes
        if not (self._reused_traces and self.lab.sandboxes.is_confined) or has_a_mind:
            with self.opened(scenario) as order:
                return self._played(order)
        play = partial(self._play_reusing_runs, scenario)
        # Both rest on all the plugin's code: on the programs that it calls, and on its size.
        if world.counts_programs or world.counts_bytes:
            return play(lambda _: None)
        return self._reused_traces.trace_of(scenario, play)

    def _play_reusing_runs(self, scenario: HookScenario, last_look: Callable[[Path], None]) -> HookTrace:
        from hookproof.hosts.command_hooks.reused_runs import reusing

        assert self.lab.memory
        with (
            self.opened(scenario) as order,
            reusing(self.lab.memory, order.dispatcher, self.scripts, self._machine),
        ):
            trace = self._played(order)
            last_look(order.places.install)
            return trace

    def _played(self, order: EventOrder) -> HookTrace:
        order.play()
        trace, scenario = order.dispatcher.finish(), order.dispatcher.scenario
        if scenario.world.runner:  # no tracer saw those hooks
            return trace
        # Lines that only a made-up field reaches never run for a user.
        return trace if scenario.supplied else measured(trace, order.places, self.meter, self.scripts)
