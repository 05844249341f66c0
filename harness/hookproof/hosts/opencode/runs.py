"""The calls into a plugin, as the runs that every host has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.outcome import outcome_of
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.rerun import rerun_command
from hookproof.hosts.opencode.scenario import Turn
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof.model.activity import Completed, Connection, Ending, NotedCall, Request
from hookproof.model.scenario import Event
from hookproof.model.trace import Firing, Handler, Run

_RESULTS = {
    "returned": "ok",
    "threw at once": "threw",
    "never": "hung",
    "limit": "hung",
    "pending": "unfinished",
}
_TO_STDERR = ("error", "warn", "stderr.write")


def with_firings(plugin: LoadedPlugin, trace: OpenCodeTrace) -> OpenCodeTrace:
    unclaimed = list(trace.requests)
    runs = {call: _run(plugin, trace, call, unclaimed) for call in trace.calls}
    events = groupby(trace.calls, key=lambda call: (call.hook, call.about, call.step, call.tool_call))
    trace = replace(trace, run_of=runs)
    return replace(trace, firings=[firing_of(trace, list(calls)) for _, calls in events])


def firing_of(trace: OpenCodeTrace, calls: Sequence[Call]) -> Firing:
    """Any calls as one event, such as all those of an author's step."""
    runs = [trace.run_of[call] for call in calls]
    event, payload = (runs[0].event, runs[0].payload) if runs else (Event(""), {})
    requests = [request for run in runs for request in run.requests]
    return Firing(event, payload, outcome_of(trace, calls), runs, (), calls[0].step if calls else 0, requests)


def _run(plugin: LoadedPlugin, trace: OpenCodeTrace, call: Call, unclaimed: list[Request]) -> Run:
    streams = {False: "", True: ""}
    for note, text in trace.printed_by.get(call, ()):
        streams[note.details.get("how", "").endswith(_TO_STDERR)] += text
    exit = 0 if call.ending == "returned" else 1 if call.error else None
    ending = Ending.ABANDONED if exit is None else Ending.EXITED
    file, about = plugin.shown(call.file), f" ({call.about})" if call.about else ""
    return Run(
        Handler(f"{file}{call.name and '#'}{call.name} {call.hook}{about}", file),
        Event(call.hook, call.about or None),
        _payload(trace, call),
        Completed(streams[False], streams[True], exit, ending, call.seconds),
        result=_RESULTS.get(call.ending, call.ending),
        went_wrong=call.ending != "returned",
        error=f"{call.error.name}: {call.error.message}" if call.error else None,
        spawns=[NotedCall(tuple(note["argv"])) for note in call.noted("spawn")],
        connections=[Connection(note["host"], note["port"]) for note in call.noted("connect")],
        requests=_claim_requests(call, unclaimed),
        rerun=rerun_command(plugin.target.path, trace, call),
        # An import may fail before or after the module's first statement.
        reached=None if call.hook == "import" and call.ending != "returned" else True,
    )


def _payload(trace: OpenCodeTrace, call: Call) -> Mapping[str, Any]:
    """What the scenario put in. The guest notes the whole input only of a call that is in focus."""
    if (tool_call := trace.tool_call_of(call)) and tool_call.tool == call.about:
        return tool_call.args
    step = trace.step_of(call)
    return {"parts": step.parts} if isinstance(step, Turn) and call.hook == facts.MESSAGE else {}


def _claim_requests(call: Call, unclaimed: list[Request]) -> tuple[Request, ...]:
    """The service does not know which call a request came from, so each `fetch` takes the first that fits."""
    claimed = []
    for note in call.noted("connect"):
        aim = note["port"], note.details.get("target", "")
        if request := next((r for r in unclaimed if (r.port, r.target) == aim), None):
            unclaimed.remove(request)
            claimed.append(request)
    return tuple(claimed)
