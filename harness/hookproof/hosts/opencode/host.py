"""The simulated host for one plugin: plays scenarios under Bun, in sandboxes."""

import os
import re
from pathlib import Path

from hookproof.common.install_hints import install_hint
from hookproof.common.words import excerpt
from hookproof.dependencies.runners import Runners
from hookproof.engine.lab import Lab
from hookproof.fakes.planted_files import plant_in_tmp
from hookproof.fakes.world_extras import Folders
from hookproof.hosts.opencode import facts, stage
from hookproof.hosts.opencode.measuring import OpenCodeMeter
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.ready_sandbox import records_in, setting_for, while_it_records
from hookproof.hosts.opencode.runs import with_firings
from hookproof.hosts.opencode.scenario import OpenCodeScenario
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.errors import Blocked
from hookproof.model.host import Host
from hookproof.sandbox.notes import read_notes
from hookproof.sandbox.project import Projects
from hookproof.sandbox.toolchain import find_toolchain

GUEST = Path(__file__).resolve().with_name("guest")
_BUN_OPTIONS = ("--no-env-file", "--no-install", f"--config={os.devnull}")
_START_UP = 5  # seconds on top of `hook_limit`, in which the guest must record something


class OpenCodeHost(Host[OpenCodeScenario, OpenCodeTrace]):
    def __init__(self, plugin: LoadedPlugin, lab: Lab) -> None:
        super().__init__(lab.traces)
        self.plugin, self.lab = plugin, lab
        self.toolchain = find_toolchain({"bun", *re.findall(r"""["'`]([\w.+-]+)[ "'`]""", plugin.text)})
        self.program = self._find_program()
        self.projects = Projects(lab.sandboxes, self.toolchain.which("git"))
        self._meter = OpenCodeMeter(plugin)
        self.runners = Runners(plugin.text, self.toolchain)
        self.readable = {
            *self.runners.readable,
            *self.toolchain.runtimes,
            GUEST,
            facts.FOLDER,
            *stage.installed_packages(plugin).values(),
            *plugin.installed.readable,
        }

    def _find_program(self) -> str:
        if not (bun := self.toolchain.which("bun")):
            raise Blocked("OpenCode plugins run under Bun, which is missing here.", install_hint("bun"))
        return os.path.realpath(bun) if Path(os.path.realpath(bun)).name.startswith("bun") else bun

    def _play(self, scenario: OpenCodeScenario) -> OpenCodeTrace:
        with self.lab.sandboxes.open(self.readable) as (box, folder):
            places = stage.lay_out(folder, self.plugin, scenario.world, self.projects)
            plant_in_tmp(scenario.world.files, Folders.behind(places.stand_ins()), box)
            self.runners.install(folder, self.lab.sandboxes)
            with setting_for(box, places, scenario.world, self.toolchain) as setting:
                script = stage.write_script(self.plugin, scenario, places)
                setting.env |= self._meter.start(places)
                argv = [self.program, *_BUN_OPTIONS, str(GUEST / "main.ts"), str(script)]
                limit = while_it_records(places.records, self.plugin.config.hook_limit + _START_UP)
                completed, files = setting.run(argv, limit, keeps_files=scenario.keeps_files)
            trace = OpenCodeTrace(
                scenario,
                (),
                setting.requests,
                places.stand_ins(),
                completed=completed,
                install=places.install,
                programs=read_notes(places.notes),
                files=files,
                coverage=self._meter.coverage(places),
            ).read(records_in(places))
        if self.plugin.modules and not trace.calls:
            strays = [note["error"].message for note in trace.noted("stray")]
            said = excerpt(" ".join([*strays, completed.stderr])) or completed.ending
            raise Blocked(
                f"{self.program} did not run the host: {said.rstrip('.')}.",
                f"use Bun 1.4 or later; {install_hint('bun')}",
            )
        return with_firings(self.plugin, trace)
