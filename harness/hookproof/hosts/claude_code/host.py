"""The simulated host for one plugin: plays scenarios in sandboxes."""

import re
from contextlib import closing
from functools import cached_property
from pathlib import Path

from hookproof.engine.lab import Lab
from hookproof.fakes import mcp as fake_mcp
from hookproof.hosts.claude_code.dispatch import Dispatcher
from hookproof.hosts.claude_code.plugin import Handler, LoadedPlugin
from hookproof.hosts.claude_code.scenario import Scenario
from hookproof.hosts.claude_code.session import SimulatedSession
from hookproof.hosts.claude_code.stage import lay_out, session_environment
from hookproof.hosts.claude_code.timeline import timeline_of
from hookproof.hosts.claude_code.trace import Trace, WorldPaths
from hookproof.sandbox.project import Projects
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.source import programs
from hookproof.source.syntax import Script

_PORT = re.compile(r"(?:localhost|127\.0\.0\.1)[:/](\d{2,5})\b|port.{1,40}?\b(\d{4,5})\b", re.IGNORECASE)
_MOST_PORTS = 8


class Host:
    def __init__(self, plugin: LoadedPlugin, lab: Lab) -> None:
        self.plugin, self.lab = plugin, lab
        self.code = code = plugin.code
        self.scripts: dict[Handler, list[Script]] = {
            h: code.reachable_from(h.script) for h in plugin.handlers
        }
        self.all_scripts = list(
            dict.fromkeys(script for scripts in self.scripts.values() for script in scripts)
        )
        words = {word for script in self.all_scripts for word in programs.PROGRAM_NAME.findall(script.text)}
        self.toolchain = find_toolchain(words)
        self.readable = [*self.toolchain.runtimes, *plugin.packages.readable]
        self._projects = Projects(lab.sandboxes, self.toolchain.which("git"))

    @cached_property
    def _tripwires(self) -> set[str]:
        """Missing programs that the plugin calls and never probes for, so that a stand-in changes nothing."""
        called = {command.program for _, command in programs.calls(self.all_scripts)}
        return {name for name in called - programs.probed(self.all_scripts) if not self.toolchain.which(name)}

    @cached_property
    def ports(self) -> list[int]:
        found = (int(m[1] or m[2]) for script in self.all_scripts for m in _PORT.finditer(script.code))
        return [port for port in dict.fromkeys(found) if port < 65536][:_MOST_PORTS]

    def stage(self, folder: Path, scenario: Scenario) -> tuple[WorldPaths, dict[str, str]]:
        places = lay_out(folder, self.plugin, scenario.world, self._projects)
        env = session_environment(places, self.plugin, scenario.world, self.toolchain, self._tripwires)
        if any(s.language == "javascript" and "catch" in s.text for s in self.all_scripts):
            env["HOOKPROOF_CATCHES"] = "1"
        return places, env

    def play(self, scenario: Scenario) -> Trace:
        fakes = [fake_mcp.FOLDER, *scenario.world.mcp_fakes.values()] if scenario.world.mcp_fakes else []
        with self.lab.sandboxes.open([*self.readable, *fakes]) as (box, folder):
            places, env = self.stage(folder, scenario)
            dispatcher = Dispatcher(
                box, self.plugin, scenario, places, env, {*self.ports, *scenario.world.ports}
            )
            with closing(dispatcher.network):
                SimulatedSession(dispatcher).play()
                trace = dispatcher.finish()
        self.lab.timelines.keep(lambda: timeline_of(self.plugin.target.path, trace, places))
        return trace
