"""The simulated host for one plugin: plays scenarios under Bun, in sandboxes."""

import os
import re
from pathlib import Path

from hookproof.core.errors import Blocked
from hookproof.core.hints import install_hint
from hookproof.core.lazy import late
from hookproof.core.timeline import keep_timeline
from hookproof.core.words import excerpt
from hookproof.hosts.opencode import facts, stage
from hookproof.hosts.opencode.plugin import Plugin
from hookproof.hosts.opencode.scenario import Scenario
from hookproof.hosts.opencode.setting import records_in, setting_for, while_it_records
from hookproof.hosts.opencode.trace import Trace
from hookproof.sandbox.lab import REAL, Lab
from hookproof.sandbox.notes import read_notes
from hookproof.sandbox.project import Projects
from hookproof.sandbox.toolchain import find_toolchain

GUEST = Path(__file__).resolve().with_name("guest")
_BUN_OPTIONS = ("--no-env-file", "--no-install", f"--config={os.devnull}")
_START_UP = 5  # seconds on top of `hook_limit`, in which the guest must record something
_timeline_of = late("hookproof.hosts.opencode.timeline:timeline_of")


class Host:
    def __init__(self, plugin: Plugin, lab: Lab) -> None:
        self.plugin, self.lab = plugin, lab
        self.toolchain = find_toolchain({"bun", *re.findall(r"""["'`]([\w.+-]+)[ "'`]""", plugin.text)})
        self.program = self._find_program()
        self.projects = Projects(lab, self.toolchain.which("git"))
        self.readable = {
            *self.toolchain.runtimes,
            GUEST,
            facts.FOLDER,
            *stage.installed_packages(plugin).values(),
            *plugin.installed.readable,
        }

    def play(self, scenario: Scenario) -> Trace:
        trace = self._play(scenario)
        keep_timeline(lambda: _timeline_of(self.plugin, trace))
        return trace

    def _find_program(self) -> str:
        if not (bun := self.toolchain.which("bun")):
            raise Blocked("OpenCode plugins run under Bun, which is missing here.", install_hint("bun"))
        return os.path.realpath(bun) if Path(os.path.realpath(bun)).name.startswith("bun") else bun

    def _play(self, scenario: Scenario) -> Trace:
        with self.lab.sandbox(self.readable) as (box, folder):
            places = stage.lay_out(folder, self.plugin, scenario.world, self.projects)
            with setting_for(box, places, scenario.world, self.toolchain) as setting:
                script = stage.write_script(self.plugin, scenario, places)
                argv = [self.program, *_BUN_OPTIONS, str(GUEST / "main.ts"), str(script)]
                limit = while_it_records(places.records, self.plugin.config.hook_limit + _START_UP)
                completed, files = setting.run(argv, limit, keeps_files=scenario.keeps_files)
            programs = read_notes(places.notes)
            trace = Trace(scenario, completed, setting.requests, programs, files, places.stand_ins())
            trace.read(records_in(places))
        if self.plugin.modules and not trace.calls:
            strays = [note["error"].message for note in trace.noted("stray")]
            said = excerpt(" ".join([*strays, completed.stderr])) or completed.ending
            raise Blocked(
                f"{self.program} did not run the host: {said.rstrip('.')}.",
                f"use Bun 1.4 or later; {install_hint('bun')}",
            )
        return trace


def open_host(plugin: Plugin, lab: Lab) -> Host:
    """The host that the run asked for."""
    if lab.host == REAL:
        from hookproof.hosts.opencode.real.host import RealHost

        return RealHost(plugin, lab)
    return Host(plugin, lab)
