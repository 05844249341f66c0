"""Run a plugin's scenarios, in rounds: each round is chosen from what the earlier ones showed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial

from hookproof.fakes.http import Behaviour, is_local
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import find_text
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.activity import Ending
from hookproof.sandbox.layouts import Layout
from hookproof_contracts.command_hooks.gathering.layouts import differences
from hookproof_contracts.command_hooks.gathering.scenarios import TRIGGERING, Kind, Planner
from hookproof_contracts.command_hooks.gathering.symptoms import (
    EXECUTES_TEXT,
    calls_local_service,
    outside_hosts,
    reaction,
    symptom_of,
)

MOST_BRANCHES = 5  # of one handler, tried again amid awkward text
MOST_REQUESTS = 3  # of one run, each made to fail in turn
INSTALLER_SECONDS = 2
_FAULTS = ("stall", "garbage", "500")
_UNTRACED_CLIENT = re.compile(r"\b(wget|nc|ncat|socat|bun|deno|ruby)\b|/dev/tcp/")


@dataclass
class Sessions:
    traces: list[HookTrace] = field(default_factory=list)
    space_sensitive: dict[Hook, HookRun] = field(default_factory=dict)
    name_sensitive: dict[Hook, HookRun] = field(default_factory=dict)
    withheld: list[Hook] = field(default_factory=list)  # whose literals were not sent

    @property
    def runs(self) -> list[HookRun]:
        return [run for trace in self.traces for run in trace.runs]


def experiment(host: HookHost) -> Sessions:
    record = Sessions()
    planner = Planner(host, Layout.INSTALLED)
    if not planner.handlers:
        return record
    session = _find_working_layout(planner, record)
    stuck = {run.handler for run in session.runs if _is_not_worth_repeating(run)}
    planner = Planner(host, session.scenario.world.layout, frozenset(stuck))
    record.withheld = planner.withheld
    # Triggers go first, so that the round which depends on them can overlap with the other variations.
    variations = list(planner.variations())
    triggering = _start(host, (scenario for scenario in variations if scenario.name in TRIGGERING))
    others = _start(host, (scenario for scenario in variations if scenario.name not in TRIGGERING))
    record.traces = [session, *_finished(triggering)]
    triggered = _triggered(host, record.runs)
    surrounded = _start(host, [planner.surrounded(triggered)] if triggered else [])
    retries = _start(host, _retries(planner, session))
    record.traces[1:1] = _finished(others)

    calling = list(_service_calls(planner, record.traces))
    faults = _start(host, (planner.service(runs, Behaviour(n)) for runs in calling for n in (*_FAULTS, "ok")))
    record.traces += _finished([*surrounded, *retries, *faults])
    record.traces += _finished(_start(host, _later_faults(record.traces)))
    return record


def _is_not_worth_repeating(run: HookRun) -> bool:
    """It ran into a limit, its runner lacks packages, or it is an installer that finds no network."""
    seconds = run.completed.seconds - run.completed.starved
    is_installer = seconds > INSTALLER_SECONDS and bool(outside_hosts(run))
    is_unprepared = run.reached is False and bool(run.notes.unprepared)
    return is_installer or is_unprepared or run.completed.ending not in (Ending.EXITED, Ending.NOT_STARTED)


def _start(host: HookHost, scenarios: Iterable[HookScenario]) -> list[Future[HookTrace]]:
    return [
        host.lab.start(
            f"{host.plugin.target.path}: {scenario.name}",
            partial(host.play, scenario),
            mostly_waits=scenario.world.service.name == "stall",
        )
        for scenario in scenarios
    ]


def _finished(futures: Iterable[Future[HookTrace]]) -> list[HookTrace]:
    return [future.result() for future in futures]


def _find_working_layout(planner: Planner, record: Sessions) -> HookTrace:
    """The session in the most realistic layout where the hooks work, so that one fault hides no other."""
    host = planner.host

    def sessions(*layouts: Layout) -> list[HookTrace]:
        return _finished(_start(host, (replace(planner, layout=layout).session() for layout in layouts)))

    installed, checkout = sessions(Layout.INSTALLED, Layout.CHECKOUT)
    suspects = differences(host, installed, checkout)
    if not suspects:
        return installed
    no_space, again = sessions(Layout.NO_SPACE, Layout.INSTALLED)
    confirmed = suspects.keys() & differences(host, again, checkout).keys()
    record.space_sensitive = {
        h: run for h, run in differences(host, installed, no_space).items() if h in confirmed
    }
    record.name_sensitive = {
        h: run for h, run in differences(host, no_space, checkout).items() if h in confirmed
    }
    return checkout if record.name_sensitive else no_space if record.space_sensitive else installed


def _triggered(host: HookHost, runs: Sequence[HookRun]) -> list[HookRun]:
    """A run for each of the first few ways in which a handler reacts to a trigger, and to nothing plain."""
    plain = {(run.handler, reaction(run)) for run in runs if run.scenario.name == Kind.SESSION}
    branches: dict[Hook, dict[object, HookRun]] = defaultdict(dict)
    unseen: dict[Hook, list[HookRun]] = defaultdict(list)
    for run in runs:
        is_trigger = run.scenario.name in TRIGGERING and run.event.probe
        if not is_trigger or run.completed.ending != Ending.EXITED:
            continue
        *verdict, said = reaction(run)
        if (run.handler, reaction(run)) not in plain:
            wording = re.sub(r"\W", "", str(said).lower().rpartition("reason")[2])[:12]
            branches[run.handler].setdefault((*verdict, wording), run)
        elif run.scenario.name == Kind.LITERALS:
            unseen[run.handler].append(run)
    chosen = [run for seen in branches.values() for run in list(seen.values())[:MOST_BRANCHES]]
    # A branch that executes its input may show no sign of having been taken.
    silent = (runs[:MOST_BRANCHES] for h, runs in unseen.items() if find_text(host, h, *EXECUTES_TEXT))
    return [*chosen, *(run for runs in silent for run in runs)]


def _retries(planner: Planner, session: HookTrace) -> Iterator[HookScenario]:
    """A guard may stop a harmless call once, to have the agent think, and let the second try through."""
    for handler in planner.handlers:
        if handler.facts.guards or handler.role == "UserPromptSubmit":
            own = (run for run in session.runs if run.handler is handler and not symptom_of(run))
            stopped = {run.event.tool: run for run in own if run.answer.decision == "block"}
            if stopped:
                yield planner.repeating(Kind.RETRY, [run for run in stopped.values() for _ in range(2)])


def _service_calls(planner: Planner, traces: Sequence[HookTrace]) -> Iterator[list[HookRun]]:
    """For each handler that calls a local service: its first run that does, after the run before it."""
    for handler in planner.handlers:
        histories = [[run for run in trace.runs if run.handler is handler] for trace in traces]
        calls = (
            history[max(0, index - 1) : index + 1]
            for history in histories
            for index, run in enumerate(history)
            if calls_local_service(run)
        )
        untraced = any(_UNTRACED_CLIENT.search(script.code) for script in planner.host.scripts[handler])
        if runs := next(calls, histories[0][:1] if untraced and planner.host.ports else []):
            yield runs


def _later_faults(traces: Sequence[HookTrace]) -> Iterator[HookScenario]:
    """A hook may check the service's health with care, and then trust it."""
    for trace in traces:
        scenario = trace.scenario
        if scenario.name == Kind.SERVICE and scenario.world.service.name == "ok" and trace.runs:
            sent = sum(is_local(request.host) for request in trace.runs[-1].requests)
            for answered in range(1, min(sent, MOST_REQUESTS)):
                for name in _FAULTS:
                    yield replace(scenario, world=replace(scenario.world, service=Behaviour(name, answered)))
