"""The port and privacy rules' view of a Claude Code plugin."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from hookproof.engine.config import Config
from hookproof.fakes.http import Reply, Responder
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.services import rules
from hookproof_contracts.services.cases import Service
from hookproof_contracts.services.hook_cases import EVERY_HOOK, HookCase, HookCases
from hookproof_contracts.services.rules import Caller, Settings, described


class ClaudeCodeRules(HookCases[Service], rules.ServiceRules):
    @property
    def config(self) -> Config:
        return self.plugin.config

    def world_for(self, case: HookCase) -> HookWorld:
        return replace(super().world_for(case), ports=self.ports_for(case.env))

    def start_with(self, settings: Iterable[Settings]) -> None:
        self.start(map(_case, settings))

    def callers(self, settings: Settings) -> list[Caller]:
        runs = self.played(_case(settings)).trace.runs
        return [
            Caller(f"the hook for {run.event.probe}", _aims(run), partial(self.finding, run)) for run in runs
        ]


class ClaudeCodeServiceEvidence(ClaudeCodeRules[Responder]):
    def new_service(self) -> Responder:
        return lambda _: Reply()


def _case(settings: Settings) -> HookCase:
    return HookCase(described(settings), EVERY_HOOK, settings)


def _aims(run: HookRun) -> set[tuple[str, int]]:
    """Requests belong to the whole event, so they count only where the run's own clients were not traced."""
    own = {(attempt.host, attempt.port) for attempt in connections(run.notes)}
    return own or {(request.host, request.port) for request in run.requests}
