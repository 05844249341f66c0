"""Scripted Claude Code sessions against a service, for suites that know what a plugin should do."""

import uuid
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic

from hookproof import Blocked, CouldNotTest, Finding, Target
from hookproof.common.install_hints import install_hint
from hookproof.common.lazy import played_once
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.choice import open_host
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import place_of_pattern
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, Turn
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun, HookTrace
from hookproof.model.results import Status
from hookproof.model.scenario import Event
from hookproof.sandbox.layouts import Layout
from hookproof_contracts.services.cases import Case, Cases, Service, refuse_needs

# Steps are told apart by their `probe`.
START = Event("SessionStart", variant="startup", probe="startup")
RESUME = Event("SessionStart", variant="resume", probe="resume")
COMPACT = Event("SessionStart", variant="compact", probe="compaction")
FIRST = Event("UserPromptSubmit", None, {"prompt": "Add the zebra-prompt greeting"}, probe="the first prompt")
LATER = Event("UserPromptSubmit", None, {"prompt": "Test the zebra-prompt greeting"}, probe="a later prompt")
REPORT_TEXT = "The zebra-report cache is rebuilt on each start, because its key holds the process id.\n"
REPORT = Event("SubagentStop", None, {"last_assistant_message": REPORT_TEXT}, probe="a subagent's report")
STOP = Event("Stop", probe="Stop")
END = Event("SessionEnd", probe="SessionEnd")
TOOL_USE = [Event(name, "Bash", probe=name) for name in ("PreToolUse", "PostToolUse")]
EVERY_HOOK = (START, FIRST, *TOOL_USE, REPORT, LATER, COMPACT, STOP, END)


@dataclass(frozen=True)
class HookCase(Case):
    steps: Sequence[Event]
    env: Mapping[str, str] = field(default_factory=dict)
    world: HookWorld = field(default_factory=HookWorld)
    set_up: Callable[[Any, str], object] | None = None  # given the service and the session's id
    history: Sequence[Turn] = ()  # played first, to fill the transcript


@dataclass(frozen=True)
class PlayedHookCase(Generic[Service]):
    case: HookCase
    trace: HookTrace
    service: Service
    session: str

    def firing(self, step: Event) -> HookFiring:
        return next(firing for firing in self.trace.firings if firing.event.probe == step.probe)

    def said(self, step: Event) -> str:
        """What the hooks told anyone, so that a wrong channel is one finding and not many."""
        return "\n".join(d.text for d in self.firing(step).outcome.deliveries if d.channel != "error")


class HookCases(Cases[HookCase, PlayedHookCase[Service]]):
    """A subclass supplies the service, and the world that all cases share."""

    required_programs: Sequence[str] = ()

    def __init__(self, target: Target, lab: Lab) -> None:
        super().__init__(target, lab)
        self.plugin = load(target)

    @abstractmethod
    def new_service(self) -> Service: ...

    def world_for(self, case: HookCase) -> HookWorld:
        return replace(case.world, env=case.env)

    @played_once
    def host(self) -> HookHost:
        if not self.plugin.loads:
            raise CouldNotTest("No hook loads.")
        host = open_host(self.plugin, self.lab)
        for program in self.required_programs:
            if not host.toolchain.which(program):
                raise Blocked(f"This suite needs `{program}`, which is missing here.", install_hint(program))
        return host

    def _work_for(self, case: HookCase) -> Callable[[], PlayedHookCase[Service]]:
        return partial(self._play, self.host, case)

    def _play(self, host: HookHost, case: HookCase) -> PlayedHookCase[Service]:
        service, session = self.new_service(), f"{case.world.session_id or ''}{uuid.uuid4()}"
        if case.set_up:
            case.set_up(service, session)
        # The generic contracts report a path with a space. Here it would hide everything else.
        world = replace(self.world_for(case), layout=Layout.NO_SPACE, session_id=session, records_jq=False)
        world = replace(world, responder=None if case.is_down else service)
        trace = host.play(HookScenario(case.name, [*case.history, *case.steps], world, has_history=True))
        refuse_needs(need for run in trace.runs for need in unmet_needs(host, run))
        if case.steps[0].variant == "clear":  # the real host chooses the id of that session
            session = trace.firings[0].payload["session_id"]
        return PlayedHookCase(case, trace, service, session)

    def finding(
        self, at: HookRun | HookFiring, message: str, fix: str, *near: str, status: Status | None = None
    ) -> Finding:
        """A finding in the script that handled `at`, on the first line that matches one of `near`."""
        run = next(iter(at.runs), None) if isinstance(at, HookFiring) else at
        if run is None:
            event = at.event.name
            declared = next((h.file for h in self.plugin.handlers), None)
            return Finding(f"{message} No hook runs on this {event}.", declared, None, fix, status=status)
        return Finding(message, *place_of_pattern(self.host, run.handler, *near), fix, status=status)
