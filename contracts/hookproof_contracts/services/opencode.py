"""Scripted OpenCode sessions against a service, for suites that know what a plugin should do."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic

from hookproof import CouldNotTest, Finding, Target
from hookproof.common.lazy import played_once
from hookproof.engine.config import Config
from hookproof.engine.lab import Lab
from hookproof.fakes.http import Reply, Responder
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.locations import place_of_pattern
from hookproof.hosts.opencode.needs import unmet_needs
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import (
    Compact,
    Delete,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    Step,
    ToolCall,
    Turn,
)
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.activity import Request
from hookproof.model.results import Status
from hookproof_contracts.services import rules
from hookproof_contracts.services.cases import Case, Cases, Service, refuse_needs
from hookproof_contracts.services.rules import Caller, Settings, described

PROMPT = "Add the zebra-prompt greeting to the app"
REPORT = "The zebra-report cache is rebuilt on each start, because its key holds the process id."
BUILD_LOG = "The zebra-build went well: 41 files were compiled, and none of them gave a warning."
TASK = ToolCall(
    "task", {"prompt": "Find the zebra-child cache and say how it works"}, REPORT, inner=[ToolCall("grep")]
)
WORK: Sequence[Step] = (Open(), Turn([PROMPT], [ToolCall("bash", result=BUILD_LOG), TASK]), Compact())
EVERY_HOOK = (*WORK, Delete())


@dataclass(frozen=True)
class OpenCodeCase(Case):
    steps: Sequence[Step]
    env: Settings = field(default_factory=dict)
    world: OpenCodeWorld = field(default_factory=OpenCodeWorld)
    keeps_files: bool = False
    set_up: Callable[[Any], object] | None = None  # given the service
    tamper: Callable[[Request], Reply | None] | None = None  # asked before the service


@dataclass(frozen=True)
class PlayedOpenCodeCase(Generic[Service]):
    case: OpenCodeCase
    trace: OpenCodeTrace
    service: Service


class OpenCodeRules(Cases[OpenCodeCase, PlayedOpenCodeCase[Service]], rules.ServiceRules):
    faked_programs: Sequence[str] = ()  # a case may take one away on purpose

    def __init__(self, target: Target, lab: Lab) -> None:
        super().__init__(target, lab)
        self.plugin = LoadedPlugin(target)

    @abstractmethod
    def new_service(self) -> Service: ...

    @property
    def config(self) -> Config:
        return self.plugin.config

    def world_for(self, case: OpenCodeCase) -> OpenCodeWorld:
        # The generic contracts report a path with a space. Here it would hide everything else.
        return replace(case.world, env=case.env, ports=self.ports_for(case.env), spaced=False)

    @played_once
    def host(self) -> OpenCodeHost:
        return open_host(self.plugin, self.lab)

    def start(self, cases: Iterable[OpenCodeCase]) -> None:
        """Also the usual session, which shows whether the plugin loads."""
        super().start(each for case in cases for each in (_case({}), case))

    def played(self, case: OpenCodeCase) -> PlayedOpenCodeCase[Service]:
        """Raises NotExercised if the plugin does not load even when all is well."""
        if not any(note["keys"] for note in super().played(_case({})).trace.noted("plugin")):
            raise CouldNotTest("No hook loads.")
        return super().played(case)

    def _work_for(self, case: OpenCodeCase) -> Callable[[], PlayedOpenCodeCase[Service]]:
        return partial(self._play, self.host, case)

    def _play(self, host: OpenCodeHost, case: OpenCodeCase) -> PlayedOpenCodeCase[Service]:
        service = self.new_service()
        if case.set_up:
            case.set_up(service)

        def respond(request: Request) -> Reply:
            return (case.tamper and case.tamper(request)) or service(request)

        world = replace(self.world_for(case), responder=None if case.is_down else respond)
        trace = host.play(OpenCodeScenario(case.name, case.steps, world, keeps_files=case.keeps_files))
        refuse_needs(need for need in unmet_needs(self.plugin, trace) if need.name not in self.faked_programs)
        return PlayedOpenCodeCase(case, trace, service)

    def finding(self, message: str, fix: str, *near: str, status: Status | None = None) -> Finding:
        """A finding on the first line that matches one of `near`."""
        file, line = place_of_pattern(self.plugin, self.plugin.name_of(self.plugin.modules[0].path), *near)
        return Finding(message, self.plugin.shown(file), line, fix, status=status)

    def start_with(self, settings: Iterable[Settings]) -> None:
        self.start(map(_case, settings))

    def callers(self, settings: Settings) -> list[Caller]:
        trace = self.played(_case(settings)).trace
        aims = {(note["host"], note["port"]) for note in trace.noted("connect")}
        return [
            Caller("the plugin", aims | {(sent.host, sent.port) for sent in trace.requests}, self.finding)
        ]


class OpenCodeServiceEvidence(OpenCodeRules[Responder]):
    def new_service(self) -> Responder:
        return lambda _: Reply()


def _case(settings: Settings) -> OpenCodeCase:
    return OpenCodeCase(described(settings), EVERY_HOOK, settings)
