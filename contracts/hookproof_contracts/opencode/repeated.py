"""The host announces some things twice, and a plugin acts on each only once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof_contracts.opencode.effects import Effect, effects, finding_at, usual_traces
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line
from hookproof_contracts.opencode.suite import contract, recorded

_STATUS, _IDLE, _CREATED, _UPDATED = (f"session.{name}" for name in ("status", "idle", "created", "updated"))
_NOTICE = re.compile(r"finish|complete|\bdone\b|ready|waiting|notif", re.IGNORECASE)


def _adds_up(effect: Effect) -> bool:
    """To write a whole file or to PUT is the same done twice as once."""
    is_a_question = effect.kind == "spawn" and effect.aim.startswith("git ")
    is_repeatable = effect.kind in ("replace", "rename") or effect.aim.startswith(("PUT ", "DELETE "))
    return not (effect.is_idle or is_a_question or is_repeatable)


class _Events:
    """The calls of one export's `event` hook, with what each did."""

    def __init__(self, trace: OpenCodeTrace, calls: list[Call]) -> None:
        self.calls = calls
        self.done = {call: {e.steady: e for e in effects(trace, call.notes) if _adds_up(e)} for call in calls}

    def _is_general(self, key: str) -> bool:
        """What the events of a message bring too is a heartbeat or a refresh."""
        return any(key in self.done[call] for call in self.calls if call.about.startswith("message."))

    def shared(self, first: Call, *others: Call) -> Iterator[Effect]:
        """What all of them did."""
        for key in self.done[first]:
            if all(key in self.done[call] for call in others) and not self._is_general(key):
                yield self.done[others[0]][key]

    def of_one_idle(self) -> Iterator[Effect]:
        for status, idle in pairwise(self.calls):
            if (status.about, idle.about, status.session) == (_STATUS, _IDLE, idle.session):
                yield from self.shared(status, idle)

    def of_each_update(self) -> Iterator[tuple[Effect, int]]:
        """The same though the title changes, so it does not pass the update on."""
        for created in (call for call in self.calls if call.about == _CREATED):
            updates = [c for c in self.calls if (c.about, c.session) == (_UPDATED, created.session)]
            if len(updates) > 1:
                yield from ((effect, len(updates) + 1) for effect in self.shared(created, *updates))

    def of_a_subagent(self, child: str) -> Iterator[Effect]:
        """A record that names its session is sound for a sub-agent too, unless it reads like a notice."""
        ends = [call for call in self.calls if call.about in (_STATUS, _IDLE)]
        for step in {call.step for call in ends if call.session == child}:
            of_child, of_parent = (
                {
                    k: e
                    for c in ends
                    if c.step == step and (c.session == child) == own
                    for k, e in self.done[c].items()
                }
                for own in (True, False)
            )
            for key, effect in of_child.items():
                is_a_notice = _NOTICE.search(effect.whole) or (
                    child not in effect.whole and effect.kind in ("toast", "request")
                )
                if key in of_parent and is_a_notice and effect.kind != "prompt" and not self._is_general(key):
                    yield effect


def _each_export(trace: OpenCodeTrace) -> list[_Events]:
    by_export: dict[tuple[str, str], list[Call]] = defaultdict(list)
    for call in (call for call in trace.calls if call.hook == "event"):
        by_export[call.file, call.name].append(call)
    if not by_export:
        raise NotExercised("The plugin has no `event` hook.")
    return [_Events(trace, calls) for calls in by_export.values()]


@contract(
    "opencode.event.twice",
    "One idle, or one start of a session, has its effect once.",
    source=recorded("The events of one turn", "repeated-effect"),
    level="warn",
    prepare=usual_traces,
)
def twice(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace, findings = usual_traces(evidence)[0], []
    for events in _each_export(trace):
        if effect := next(events.of_one_idle(), None):
            message = (
                f"At the end of a turn, `event` {effect.deed} twice, "
                f"since the host sends both `{_STATUS}` with `idle` and `{_IDLE}`."
            )
            findings.append(finding_at(evidence, trace, effect, message, "handle only one of the two"))
        for effect, times in list(events.of_each_update())[:1]:
            message = (
                f"For one session, `event` {effect.deed} {times} times with the same content: "
                f"on `{_CREATED}`, and again on each `{_UPDATED}`, which comes with every prompt."
            )
            fix = "remember the sessions that it has reported"
            findings.append(finding_at(evidence, trace, effect, message, fix))
    return gravest_at_each_line(findings)


@contract(
    "opencode.event.subagent",
    "The end of a sub-agent is not announced as the end of the user's turn.",
    source=recorded("The idle of a sub-agent's session", "repeated-effect"),
    level="warn",
    prepare=usual_traces,
)
def subagent(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = usual_traces(evidence)[0]
    for events in _each_export(trace):
        if effect := next(events.of_a_subagent(trace.session("child")), None):
            message = (
                f"In a turn with a sub-agent, `event` {effect.deed} twice: "
                "the sub-agent's session goes idle too, while the turn is still at work."
            )
            yield finding_at(evidence, trace, effect, message, "pass over a session that has a `parentID`")
