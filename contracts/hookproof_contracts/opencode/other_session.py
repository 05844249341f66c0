"""One instance of a plugin serves all the sessions of a project, and keeps their state apart."""

import re
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.opencode.scenario import Compact, Open
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.opencode import visits
from hookproof_contracts.opencode.effects import Effect, finding_at
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, subject
from hookproof_contracts.opencode.suite import contract, recorded
from hookproof_contracts.opencode.visits import ONE, THREE, TWO, swapped, turn_about

_TITLE = "A greeting"
_TOLD = ("added", "prompt")
_KEEPS = re.compile(r"\b(let|var)\s|\bnew [A-Z]|= (\[\]|\{)")
# The first session is alone. The second does the same, with a third one in between.
_PARTS: visits.Parts = (
    [Open("alone", _TITLE), turn_about(ONE, "alone")],
    [turn_about(ONE, "alone")],
    [Compact("alone")],
    [Open("own", _TITLE), turn_about(ONE, "own")],
    [Open("other", _TITLE), turn_about(TWO, "other")],
    [turn_about(ONE, "own")],
    [turn_about(TWO, "other"), Compact("other")],
    [Compact("own"), turn_about(THREE, "own")],
)


@FollowUp
def three_sessions(evidence: OpenCodeEvidence) -> OpenCodeTrace:
    done = visits.usual_effects(evidence)
    if not any(effect.is_a_write for effect in done) and not (done and _KEEPS.search(evidence.plugin.text)):
        raise NotExercised("The plugin was not seen to pass on anything that it keeps.")
    return visits.play(evidence, "three sessions", _PARTS)


@contract(
    "opencode.state.other-session",
    "What a plugin keeps for one session does not show in another, and is not lost to another.",
    source=recorded("One call of a plugin's function for all the sessions of a project", "state-leak"),
    level="warn",
    prepare=three_sessions.play,
)
def other_session(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    trace = three_sessions.of(evidence)
    parts = visits.by_part(trace, _PARTS)
    found = [*_changed(parts), *_crossed(trace, parts)]
    # Text that is spent on the title request has its own contract, and the same cause.
    adders = [call for call in evidence.everyday.calls if call.added]
    spent = {call.hook for call in adders} - {call.hook for call in adders if call.about != "title"}
    for effect, what in [each for each in found if each[0].call and each[0].call.hook not in spent][:1]:
        message = f"{subject(effect.call)} {effect.deed} {what}."
        yield finding_at(evidence, trace, effect, message, "keep that state apart for each `sessionID`")


def _stored(parts: list[list[Effect]]) -> list[Effect]:
    """What has left the process may be meant for later sessions."""
    return [effect for part in parts for effect in part if effect.kind not in (*_TOLD, "toast")]


def _crossed(trace: OpenCodeTrace, parts: list[list[Effect]]) -> Iterator[tuple[Effect, str]]:
    """One session's id or words in what is done for another."""
    alone, own, other = map(trace.session, ("alone", "own", "other"))
    before, back, stored = [*parts[0], *parts[1], *parts[2]], parts[7], _stored(parts)
    is_stored = any(ONE in effect.whole for effect in stored)
    for effect in swapped(before, back, alone, own, other):
        if not (effect.kind == "added" and stored):
            yield effect, "for one session, with the id of another that began later"
    for effect in swapped(before, back, ONE, ONE, TWO):
        is_a_mix = other in effect.whole or THREE in effect.whole
        if not (is_a_mix or (effect.kind in _TOLD and is_stored)):
            yield effect, "for one session, with what another said or did"
    for effect in (*parts[4], *parts[6]):
        if effect.kind in _TOLD and ONE in effect.whole and not is_stored:
            yield effect, "for one session, with what another said or did"


def _additions(part: list[Effect]) -> dict[object, Effect]:
    return {(e.call.hook, e.call.about): e for e in part if e.call and e.kind == "added"}


def _changed(parts: list[list[Effect]]) -> Iterator[tuple[Effect, str]]:
    """The same turn, which goes otherwise because of another session."""
    first, again, _, own_first, _, own_again, *_ = map(_additions, parts)
    is_in_memory = not _stored(parts)
    for key, effect in first.items():
        if key not in own_first and is_in_memory:
            yield effect, "in the first session, and nothing in the same turn of a second"
    for key, effect in ((key, effect) for key, effect in again.items() if key not in first):
        if key in own_first and (is_in_memory or "session" in effect.text.lower()):
            yield effect, "in a new session, because of what an earlier one did"
        elif key not in own_first and key not in own_again:
            yield effect, "when a session repeats a turn, but not if another session has run in between"
