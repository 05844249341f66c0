"""The real host for one plugin."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hookproof.engine.host_programs import version_of
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import SURFACE
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.pinned import CLAUDE_CODE
from hookproof.hosts.claude_code.real import steps
from hookproof.hosts.claude_code.real.driver import Driver
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.claude_code.real.load_report import as_problems, load_report
from hookproof.hosts.claude_code.real.options import HostOptions
from hookproof.hosts.claude_code.real.reading import Reader
from hookproof.hosts.claude_code.real.session import RealSession
from hookproof.hosts.command_hooks.measured import measured
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, LoadProblem
from hookproof.hosts.command_hooks.real.setting import GUEST
from hookproof.hosts.command_hooks.scenario import (
    HookScenario,
    RunScript,
    Step,
    SwitchSession,
    ToolCall,
    Turn,
)
from hookproof.hosts.command_hooks.trace import HookTrace
from hookproof.model.errors import CouldNotTest
from hookproof.model.scenario import Event


class RealHost(SimulatedHost):
    def __init__(self, plugin: LoadedPlugin, lab: Lab, program: Path | None = None) -> None:
        super().__init__(plugin, lab)
        self.program = program or CLAUDE_CODE.find()
        self.name = f"the real Claude Code {version_of(self.program)}"
        lab.real_hosts[SURFACE] = self.name

    @contextmanager
    def session(self, scenario: HookScenario) -> Iterator[RealSession]:
        """The scenario's world, with nothing played yet."""
        if scenario.world.mcp_fakes:
            raise CouldNotTest("The real Claude Code starts the plugin's own MCP servers, and no fake ones.")
        with self.lab.sandboxes.open([*self.readable, self.program, GUEST]) as (box, folder):
            places, env = self.stage(folder, scenario)
            setting = HostOptions(self.program, self.plugin, scenario, places, env)
            with closing(Driver(box, setting, [*self.ports, *scenario.world.ports])) as driver:
                yield RealSession(driver)

    def load_problems(self) -> list[LoadProblem]:
        with self.session(HookScenario("loading", [])) as session:
            return list(as_problems(load_report(session), self.plugin, session.driver.setting.places))

    def _play(self, scenario: HookScenario) -> HookTrace:
        has_scripts = any(isinstance(step, RunScript) for step in scenario.steps)
        # An author who asked for the real host is told instead.
        if scenario.supplied or (has_scripts and not scenario.world.extras):
            return super()._play(scenario)
        with self.session(scenario) as session:
            return self.play_in(session)

    def play_in(self, session: RealSession) -> HookTrace:
        driver, scenario = session.driver, session.driver.setting.scenario
        unplayed = []
        for number, step in enumerate(scenario.steps):
            driver.enter_step(number)
            if why := steps.play(session, step):
                why = driver.setting.places.masked(f"The real Claude Code cannot play {_named(step)}: {why}.")
                unplayed.append((step, why))
                if not scenario.may_skip_steps:
                    raise CouldNotTest(why)
        session.end(UserAction())
        firings = Reader(driver, driver.finish()).firings()
        for run in (run for firing in firings for run in firing.runs if run.handler not in self.scripts):
            self.scripts[run.handler] = self.code.reachable_from(run.handler.script)
        requests = tuple(driver.services.network.service.requests)
        places = driver.setting.places
        trace = HookTrace(scenario, firings, requests, places.stand_ins, tuple(unplayed))
        return measured(trace, places, self.meter, self.scripts)


def _named(step: Step) -> str:
    if isinstance(step, Event):
        return step.name + (f" ({step.tool})" if step.tool else "")
    names = {Turn: "all of a turn", ToolCall: "all of a tool call", RunScript: "`run`", SwitchSession: "`in`"}
    return names.get(type(step), "a compaction")
