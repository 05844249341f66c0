"""The real host for one plugin, on any driver."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import ClassVar

from hookproof.engine.lab import Lab
from hookproof.fakes.planted_files import SESSION
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.real.driver import HostDriver
from hookproof.hosts.command_hooks.real.reading import JournalReader
from hookproof.hosts.command_hooks.real.setting import GUEST, Setting
from hookproof.hosts.command_hooks.real.steps import StepPlayer
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, Step
from hookproof.hosts.command_hooks.trace import HookTrace
from hookproof.model.errors import CouldNotTest
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Quirk


class DrivenHost(HookHost):
    """A host's own class derives from this one, and then from its simulation."""

    driver: ClassVar[type[HostDriver]]

    def __init__(self, plugin: LoadedPlugin, lab: Lab, program: Path | None = None) -> None:
        super().__init__(plugin, lab)
        pinned = self.driver.pinned
        self.program = program or pinned.find()
        self.title = self.facts.title.removesuffix(f" {pinned.version}")
        lab.real_hosts[pinned.surface] = f"the real {self.title} {pinned.version_in(self.program)}"

    @contextmanager
    def session(
        self, scenario: HookScenario, others: Mapping[str, Mapping[str, str]] = {}
    ) -> Iterator[HostDriver]:
        """The scenario's world, with nothing played yet. `others` holds the files of more plugins."""
        if (
            obstacle := "the hooks of a home folder"
            if self.plugin.scope == "user"
            else _obstacle(scenario.world)
        ):
            raise CouldNotTest(f"The real {self.title} cannot be run with {obstacle}.")
        readable = [*self.readable, *self.driver.readable(self.program), GUEST]
        with self.lab.sandboxes.open(readable) as (box, folder):
            setting = Setting(self.program, self.plugin, scenario, *self.stage(folder, scenario))
            with closing(self.driver(box, setting, [*self.ports, *scenario.world.ports])) as driver:
                for name, files in others.items():
                    for file, text in files.items():
                        driver.write(folder / "others" / name / file, text)
                driver.set_up([folder / "others" / name for name in others])
                yield driver

    def _play(self, scenario: HookScenario) -> HookTrace:
        if scenario.supplied:
            raise CouldNotTest(f"The real {self.title} cannot be given a made-up field.")
        with self.session(scenario) as driver:
            return self.play_in(driver)

    def play_in(self, driver: HostDriver) -> HookTrace:
        scenario, player, unplayed = driver.setting.scenario, StepPlayer(driver), []
        for number, step in enumerate(scenario.steps):
            driver.enter_step(number)
            if why := player.play(step):
                why = driver.setting.places.masked(
                    f"The real {self.title} cannot play {_named(step)}: {why}."
                )
                unplayed.append((step, why))
                if not scenario.may_skip_steps:
                    raise CouldNotTest(why)
        player.finish()
        firings = JournalReader(self, driver).firings()
        for run in (run for firing in firings for run in firing.runs if run.handler not in self.scripts):
            self.scripts[run.handler] = self.code.reachable_from(run.handler.script)
        requests = tuple(driver.services.network.service.requests)
        return HookTrace(scenario, firings, requests, driver.setting.places.stand_ins, tuple(unplayed))


def _obstacle(world: HookWorld) -> str | None:
    unsupported = {
        "fake MCP servers": world.mcp_fakes,
        "a session in a subfolder": Quirk.SUBFOLDER in world.quirks,
        "a file that must know the session's id": SESSION in str(world.files),
        "a rule that denies a tool": world.permissions.deny_rule,
    }
    return next((what for what, is_asked in unsupported.items() if is_asked), None)


def _named(step: Step) -> str:
    return step.title if isinstance(step, Event) else f"a step of the kind {type(step).__name__}"
