"""Where a check saw the plugin say or decide something, as an author's steps."""

from collections.abc import Iterator, Sequence

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.outcome import outcome_of
from hookproof.hosts.opencode.scenario import Compact, Open, Turn
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.model.outcome import Outcome
from hookproof.scenarios.player import Notable
from hookproof.scenarios.written import Table

_LONGEST_STEP = 500  # characters; a longer one is a probe, and no example


def notable_in(traces: Sequence[OpenCodeTrace]) -> Iterator[Notable]:
    for trace in (trace for trace in traces if not trace.scenario.setting):
        for call in trace.calls:
            outcome = outcome_of(trace, [call])
            step = _step(trace, call) if outcome.deliveries or outcome.effect != "none" else None
            if step and len(repr(step)) <= _LONGEST_STEP:
                yield Notable(call.hook, [step], outcome)
    if any(trace.own_tools for trace in traces):
        yield Notable("tool", [{"list": "tools"}], Outcome())


def _step(trace: OpenCodeTrace, call: Call) -> Table | None:
    made, step = trace.tool_call_of(call), trace.step_of(call)
    if made and call.hook in (facts.BEFORE, facts.AFTER, "shell.env"):
        given = {"with": dict(made.args), "result": made.result, "fails": made.fails}
        return {"tool": made.tool, **{key: value for key, value in given.items() if value}}
    if isinstance(step, Compact) or call.hook == facts.COMPACTING:
        return {"session": "compact"}
    if call.hook == "command.execute.before" and isinstance(step, Turn):
        return {"event": call.hook, "with": {"command": step.command}}
    if isinstance(step, Turn):
        return next(({"prompt": part} for part in step.parts if part and isinstance(part, str)), None)
    return {"session": "start"} if isinstance(step, Open) else None
