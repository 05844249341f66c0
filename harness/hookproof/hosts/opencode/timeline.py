"""A trace as a timeline."""

from collections.abc import Iterator
from itertools import groupby

from hookproof.common.words import as_json
from hookproof.fakes.http import Request
from hookproof.hosts.opencode.outcome import outcome_of
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.rerun import rerun_command
from hookproof.hosts.opencode.scenario import Turn
from hookproof.hosts.opencode.trace import Call, Trace
from hookproof.hosts.traffic import attempt_as_text, request_as_text
from hookproof.model.timeline import Handling, Moment, Timeline

_ENDINGS = {"never": "hung", "limit": "hung", "pending": "unfinished"}


def timeline_of(plugin: LoadedPlugin, trace: Trace) -> Timeline:
    unclaimed = list(trace.requests)
    groups = groupby(trace.calls, key=lambda call: (call.hook, call.about, call.step, call.tool_call))
    moments = [_moment(plugin, trace, list(calls), unclaimed) for _, calls in groups]
    if unclaimed:
        texts = [trace.masked(request_as_text(request)) for request in unclaimed]
        moments.append(Moment("other requests in this session", network=texts))
    # An `event` hook hears hundreds of events, and does nothing about most.
    return Timeline(trace.scenario.name, [moment for moment in moments if not _is_idle_event(moment)])


def _is_idle_event(moment: Moment) -> bool:
    acted = moment.effect or moment.model or moment.user or moment.network or moment.dropped
    is_frequent = moment.event.startswith("event ") and not moment.event.endswith((".created", ".idle"))
    return is_frequent and not acted and not any(h.went_wrong or h.note for h in moment.handlers)


def _moment(plugin: LoadedPlugin, trace: Trace, calls: list[Call], unclaimed: list[Request]) -> Moment:
    outcome, masked = outcome_of(trace, calls), trace.masked
    return Moment(
        f"{calls[0].hook} {calls[0].about}".rstrip(),
        masked(_input(trace, calls[0])),
        [_handling(plugin, trace, call) for call in calls],
        "" if outcome.effect == "none" else outcome.effect,
        [*map(masked, outcome.model)],
        [*map(masked, outcome.user)],
        [masked(text) for call in calls for text in _network(call, unclaimed)],
        [(masked(text), why) for text, why in outcome.dropped],
    )


def _input(trace: Trace, call: Call) -> str:
    if (tool_call := trace.tool_call_of(call)) and tool_call.tool == call.about:
        return as_json(tool_call.args) if tool_call.args else ""
    step = trace.step_of(call)
    return as_json(step.parts) if isinstance(step, Turn) and call.hook == "chat.message" else ""


def _handling(plugin: LoadedPlugin, trace: Trace, call: Call) -> Handling:
    printed = "".join(text for note, text in trace.printed() if note and note.call is call)
    notes = [f"{call.error.name}: {call.error.message}"] if call.error else []
    notes += (f"runs {' '.join(note['argv'])}" for note in call.noted("spawn"))
    return Handling(
        f"{plugin.shown(call.file)}{call.name and '#'}{call.name}",
        _ENDINGS.get(call.ending, call.ending),
        call.ending != "returned",
        trace.masked(printed),
        note=trace.masked("\n".join(notes)),
        seconds=call.seconds,
        rerun=rerun_command(plugin.target.path, trace, call),
    )


def _network(call: Call, unclaimed: list[Request]) -> Iterator[str]:
    """The service does not know which call a request came from, so each `fetch` takes the first that fits."""
    for note in call.noted("connect"):
        target = note.details.get("target", "")
        request = next((r for r in unclaimed if (r.port, r.target) == (note["port"], target)), None)
        if request:
            unclaimed.remove(request)
        yield request_as_text(request) if request else attempt_as_text(note["host"], note["port"], target)
