"""The host waits for `dispose` as it exits, and for nothing else."""

from collections.abc import Iterator
from itertools import dropwhile

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.opencode.scenario import (
    Exit,
    Gone,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    ToolCall,
    Turn,
    Wait,
)
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace
from hookproof_contracts.opencode.effects import (
    Effect,
    effect_of,
    effects,
    finding_at,
    usual_traces,
    working_service,
)
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract, recorded

_MARK = "quince"
_CALLS = [ToolCall("write", {"filePath": f"<project>/{_MARK}.py"}), ToolCall("bash", result=_MARK)]
_STEPS = (Open(title="A greeting"), Turn([f"Add a {_MARK} to the app."], _CALLS, last=True), Exit(), Gone())


def _delivers(effect: Effect) -> bool:
    return (effect.is_a_write or effect.kind == "request") and not effect.is_idle


@FollowUp
def one_run(evidence: OpenCodeEvidence) -> OpenCodeTrace:
    if not any(_delivers(effect) for trace in usual_traces(evidence) for effect in effects(trace)):
        raise NotExercised("The plugin was not seen to send anything, or to write a file.")
    world = OpenCodeWorld(service=working_service(evidence), slow="requests")
    return evidence.start(OpenCodeScenario("`opencode run`", [*_STEPS, Wait(60)], world)).result()


def _precedes_the_reply(call: Call) -> bool:
    return call.hook not in ("experimental.text.complete", "dispose") and call.about != "message.part.delta"


def _lost(trace: OpenCodeTrace) -> Iterator[Effect]:
    """A real model takes seconds, so earlier work counts only if it has held back the session's data."""
    kinds = [note.kind for note in trace.notes]
    gone = kinds.index("gone")
    in_time = {e.steady for e in effects(trace, (n for n in trace.notes[:gone] if n.kind != "connect"))}
    last_calls = set(dropwhile(_precedes_the_reply, trace.calls))
    for note in trace.notes[gone:]:
        if not (effect := effect_of(trace, note)) or not _delivers(effect) or effect.steady in in_time:
            continue
        if note.call in last_calls or (note.kind != "sent" and _MARK in effect.text):
            yield effect


@contract(
    "opencode.exit.unfinished",
    "Requests and writes are done by the time that `dispose` returns.",
    source=recorded("The exit of `opencode run`", "lost-at-exit"),
    level="warn",
    prepare=one_run.play,
)
def unfinished(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = one_run.of(evidence)
    if not trace.noted("gone") or trace.noted("failed"):
        raise CouldNotTest("The session did not come to its end.")
    has_dispose = any(call.hook == "dispose" for call in trace.calls)
    for effect in list(_lost(trace))[:1]:
        message = (
            f"{subject(effect.call)} {effect.deed}, and "
            f"{'`dispose` does not wait for that' if has_dispose else 'no `dispose` waits for that'}. "
            "`opencode run` is gone within 50 ms of the last event, and what takes longer is lost."
        )
        fix = "keep the pending work in a set, and finish it in a `dispose` hook"
        yield finding_at(evidence, trace, effect, message, fix)
