"""A trace for readers: without a host's details, scratch paths or credentials, and with long texts cut."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from hookproof.common.words import as_json, ends_of
from hookproof.model.activity import NotedCall, Request
from hookproof.model.outcome import Delivery, Dropped, Outcome
from hookproof.model.scenario import Event, Scenario
from hookproof.model.trace import Firing, Handler, Run, Trace

LONGEST_TEXT = 2000  # characters
MOST_ITEMS = 20  # of one kind, for one event
MOST_FIRINGS = 300

Shorten = Callable[[str], str]


@dataclass(frozen=True)
class _ScenarioTitle(Scenario):
    unusual: str

    @property
    def setting(self) -> str:
        return self.unusual


def excerpt_of(trace: Trace) -> Trace:
    """Its `requests` are those that belong to no event."""

    def short(text: str) -> str:
        return ends_of(trace.masked(text), LONGEST_TEXT)

    chosen = _most_telling(trace)
    firings = [_firing(firing, short) for firing in chosen]
    if more := len(trace.firings) - len(chosen):
        firings.append(Firing(Event(f"... and {more} more, in which little happened"), {}, Outcome()))
    claimed = {id(request) for firing in trace.firings for request in firing.requests}
    others = [_request(request, short) for request in trace.requests if id(request) not in claimed]
    return Trace(_ScenarioTitle(trace.scenario.name, trace.scenario.setting), firings, others[:MOST_ITEMS])


def _most_telling(trace: Trace) -> list[Firing]:
    """In their order. A handler of every event can hear hundreds, and do nothing about most."""
    by_interest = sorted(range(len(trace.firings)), key=lambda index: trace.firings[index].is_quiet)
    return [trace.firings[index] for index in sorted(by_interest[:MOST_FIRINGS])]


def _firing(firing: Firing, short: Shorten) -> Firing:
    event = replace(firing.event, tool=firing.event.tool and short(firing.event.tool), fields={})
    outcome = Outcome(
        firing.outcome.effect,
        [Delivery(said.audience, short(said.text)) for said in firing.outcome.deliveries[:MOST_ITEMS]],
        [Dropped(short(lost.text), short(lost.why)) for lost in firing.outcome.dropped[:MOST_ITEMS]],
    )
    return Firing(
        event,
        _payload(firing.gist, short),
        outcome,
        [_run(run, event, short) for run in firing.runs],
        [(Handler(short(handler.command)), why) for handler, why in firing.not_run],
        firing.step,
        [_request(request, short) for request in firing.requests[:MOST_ITEMS]],
    )


def _payload(payload: Mapping[str, Any], short: Shorten) -> dict[str, Any]:
    """A value that is too long, or holds a scratch path, becomes the text of its JSON."""
    texts = {key: value if isinstance(value, str) else as_json(value) for key, value in payload.items()}
    return {key: payload[key] if (cut := short(text)) == text else cut for key, text in texts.items()}


def _run(run: Run, event: Event, short: Shorten) -> Run:
    """Of the programs that it started only the names are kept, since curl's arguments hold its headers."""
    done = run.completed
    return Run(
        Handler(short(run.handler.command)),
        event,
        {},
        replace(done, stdout=short(done.stdout), stderr=short(done.stderr)),
        result=run.result,
        went_wrong=run.went_wrong,
        error=run.error and short(run.error),
        spawns=[NotedCall((short(call.argv[0]),)) for call in run.spawns[:MOST_ITEMS] if call.argv],
        connections=[replace(attempt, frames=()) for attempt in run.connections[:MOST_ITEMS]],
        rerun=run.rerun,
    )


def _request(request: Request, short: Shorten) -> Request:
    """Without its headers, which is where credentials travel."""
    body = short(request.body[: LONGEST_TEXT * 8].decode(errors="replace")).encode(errors="replace")
    return replace(request, target=short(request.target), headers={}, body=body)
