"""What a plugin adds to a start, a prompt and a tool call, read from the everyday session."""

from collections import defaultdict
from collections.abc import Sequence

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.outcome import outcome_of
from hookproof.hosts.opencode.rerun import PARTS_OF_LOAD
from hookproof.hosts.opencode.scenario import Turn
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.model.cost import Cost, Costs


def moments(trace: OpenCodeTrace, kind: str) -> list[list[Call]]:
    """The calls of the start, of each prompt or of each tool call."""
    found = defaultdict(list)
    for call in trace.calls:
        if _kind(trace, call) == kind:
            found[call.step, call.session, call.tool_call * (kind == "tool_call")].append(call)
    return list(found.values())


def _kind(trace: OpenCodeTrace, call: Call) -> str | None:
    if call.step < 0 and call.hook in (*PARTS_OF_LOAD, "config"):
        return "start"
    if call.hook in (facts.BEFORE, facts.AFTER):
        return "tool_call"
    is_at_a_prompt = call.hook in (facts.MESSAGE, facts.SYSTEM) and call.about != "title"
    return "prompt" if is_at_a_prompt and isinstance(trace.step_of(call), Turn) else None


def costs_of(trace: OpenCodeTrace) -> Costs:
    """Of the cheapest prompt, so that what is done once does not count, and of the dearest tool call."""
    return {
        kind: pick(
            (_cost(trace, calls) for calls in moments(trace, kind)),
            key=lambda cost: (cost.characters, cost.processes),
            default=Cost(),
        )
        for kind, pick in (("start", max), ("prompt", min), ("tool_call", max))
    }


def _cost(trace: OpenCodeTrace, calls: Sequence[Call]) -> Cost:
    seconds = sum(max(call.seconds, call.waited) for call in calls)
    processes = sum(len(call.noted("spawn")) for call in calls)
    return Cost(seconds, processes, sum(map(len, outcome_of(trace, calls).model)))
