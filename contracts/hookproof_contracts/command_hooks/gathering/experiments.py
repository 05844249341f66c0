"""Run a plugin's scenarios, in rounds: each round is chosen from what the earlier ones showed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_

from hookproof.fakes.http import Behaviour, is_local
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import find_text
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace
from hookproof.model.activity import Ending
from hookproof.sandbox.layouts import Layout
from hookproof_contracts.command_hooks.gathering.concerns import (
    FULL_RUNS,
    RUNS_FOR_EACH_IN_THE_SESSION,
    concerns_in,
    once_each,
)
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
    counted: Sequence[HookRun] = ()  # the session again, with each program noted as it starts
    planner: Planner | None = None  # what the first session showed, for follow-ups to plan with

    @property
    def runs(self) -> list[HookRun]:
        return [run for trace in self.traces for run in trace.runs]


def experiment(host: HookHost) -> Sessions:
    record = Sessions()
    planner = Planner(host, Layout.INSTALLED)
    if not planner.handlers:
        return record
    [installed] = _finished(_start(host, [planner.session()]))
    is_large = not host.lab.budget(FULL_RUNS).take(len(installed.runs) * RUNS_FOR_EACH_IN_THE_SESSION)
    session = _find_working_layout(planner, installed, record, is_large=is_large)
    stuck = frozenset(run.handler for run in session.runs if _is_not_worth_repeating(run))
    concerns = concerns_in(host, session) if is_large else None
    record.planner = planner = Planner(host, session.scenario.world.layout, stuck, concerns)
    record.withheld = planner.withheld
    # Literals go first, so that the rounds which depend on them can overlap with the other variations.
    literals, others = _start(host, planner.literals()), _start(host, planner.variations())
    record.traces = [session, *_finished(literals)]
    reached = reduce(or_, (trace.coverage for trace in record.traces))
    set_off = {run.handler for run in record.runs if run.event.probe and run.answer.decision}
    record.traces[1:1] = _finished(_start(host, planner.triggers(reached, set_off)))
    triggered = _triggered(host, record.runs, 1 if is_large else MOST_BRANCHES)
    surrounded = _start(host, map(planner.surrounded, triggered))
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
    return [host.start(scenario) for scenario in scenarios]


def _finished(futures: Iterable[Future[HookTrace]]) -> list[HookTrace]:
    return [future.result() for future in futures]


def _find_working_layout(
    planner: Planner, installed: HookTrace, record: Sessions, *, is_large: bool
) -> HookTrace:
    """The session in the most realistic layout where the hooks work, so that one fault hides no other."""
    host = planner.host

    def sessions(*layouts: Layout) -> list[HookTrace]:
        return _finished(_start(host, (replace(planner, layout=layout).session() for layout in layouts)))

    # One play both counts programs and looks for a difference, which plain plays must then confirm.
    counting = replace(
        installed.scenario,
        world=replace(installed.scenario.world, layout=Layout.CHECKOUT, counts_programs=True),
        interests=once_each(installed) if is_large else (),
    )
    [counted] = _finished(_start(host, [counting]))
    record.counted = counted.runs
    if not differences(host, installed, counted):
        return installed
    [checkout] = sessions(Layout.CHECKOUT)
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


def _triggered(host: HookHost, runs: Sequence[HookRun], most: int) -> list[list[HookRun]]:
    """By handler, a run for each of the first ways in which it reacts to a trigger, and to nothing plain."""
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
    chosen = {handler: list(seen.values())[:most] for handler, seen in branches.items()}
    # A branch that executes its input may show no sign of having been taken.
    for handler, silent in unseen.items():
        if find_text(host, handler, *EXECUTES_TEXT):
            chosen.setdefault(handler, []).extend(silent[:most])
    return list(chosen.values())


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
