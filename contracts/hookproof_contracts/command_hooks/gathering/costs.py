"""What the hooks add to a start, a prompt and a tool call, read from the plain session."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from hookproof.hosts.command_hooks.scenario import Turn
from hookproof.hosts.command_hooks.trace import HookFiring, HookRun, HookTrace
from hookproof.model.cost import Cost, Costs

AT_A_PROMPT = ("UserPromptSubmit", "Stop")
AT_A_TOOL_CALL = ("PreToolUse", "PostToolUse")


@dataclass(frozen=True)
class Moment:
    """One start, prompt or tool call."""

    kind: str
    firings: Sequence[HookFiring]

    @property
    def runs(self) -> list[HookRun]:
        return [run for firing in self.firings for run in firing.runs if run.handler.type == "command"]


def moments(session: HookTrace) -> list[Moment]:
    """The first start, each prompt, and the first call of each tool."""
    found: dict[tuple[str, object], dict[str, HookFiring]] = defaultdict(dict)
    for firing in session.firings:
        role = firing.runs[0].handler.role if firing.runs else ""
        if role == "SessionStart" and firing.step == 0:
            found["start", 0].setdefault(role, firing)
        elif role in AT_A_PROMPT and isinstance(session.scenario.steps[firing.step], Turn):
            found["prompt", firing.step].setdefault(role, firing)
        elif role in AT_A_TOOL_CALL:
            found["tool_call", firing.event.tool].setdefault(role, firing)
    return [Moment(kind, list(firings.values())) for (kind, _), firings in found.items()]


def twin_of(run: HookRun, counted: Sequence[HookRun]) -> HookRun:
    """The same run with its programs counted. A handler that has one path was counted only once."""
    own = [other for other in counted if other.handler is run.handler]
    return next((other for other in own if other.event == run.event), own[0] if own else run)


def programs_of(run: HookRun) -> list[str]:
    """The shims see what is found on PATH, and the tracers what Python or Node starts."""
    shimmed = [name for name, _ in run.notes.started]
    spawned = [spawn.argv[0] for spawn in run.notes.spawns]
    return [*shimmed, *(path for path in spawned if os.path.dirname(path) or path not in shimmed)] or ["sh"]


def costs_of(session: HookTrace, counted: Sequence[HookRun]) -> Costs:
    """Of the cheapest prompt, so that what is done once does not count, and of the dearest tool."""
    each: dict[str, list[Cost]] = defaultdict(list)
    for moment in moments(session):
        each[moment.kind].append(sum((_cost(firing, counted) for firing in moment.firings), Cost()))
    return {
        kind: pick(each[kind], key=lambda cost: (cost.characters, cost.processes), default=Cost())
        for kind, pick in (("start", max), ("prompt", min), ("tool_call", max))
    }


def _cost(firing: HookFiring, counted: Sequence[HookRun]) -> Cost:
    runs = [run for run in firing.runs if run.handler.type == "command"]
    waits = [run.completed.seconds - run.completed.starved for run in runs if not run.answer.is_async]
    in_turn = any(run.handler.host_facts.launch.one_at_a_time for run in runs)
    processes = sum(len(programs_of(twin_of(run, counted))) for run in runs)
    return Cost(
        sum(waits) if in_turn else max(waits, default=0), processes, sum(map(len, firing.outcome.model))
    )
