"""The session's end. Stop fires after every turn, so an end is not always the end."""

from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    HOUR,
    NUDGE_DUE,
    WHOLE_SESSION,
    ClaudeCodeMemoryEvidence,
    aged,
)
from hookproof_contracts.cortex.memory.claude_code.nudge import nudges
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.names import SPECIFICATION
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import END, FIRST, LATER, REPORT, RESUME, START, STOP, HookCase

_SECOND_TURN = HookCase("a second turn", [START, FIRST, STOP, LATER])
_GOING_ON = [
    HookCase("a turn after Stop", [START, FIRST, STOP, LATER, REPORT], set_up=aged(HOUR, HOUR)),
    HookCase("a resumed session", [START, FIRST, STOP, END, RESUME, LATER, REPORT], set_up=aged(HOUR, HOUR)),
]


@contract(
    "cortex.end.ended",
    "After the last Stop and SessionEnd, the session is marked as ended.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION),
)
def ended(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    played = evidence.played(WHOLE_SESSION)
    session = played.service.session(played.session)
    if session is None:
        raise NotExercised("The plugin creates no session.")
    if "ended_at" not in session:
        fix = "post {} to /api/sessions/ID/end, on Stop or SessionEnd"
        firing = max(
            map(played.firing, (STOP, END)), key=lambda firing: any(run.requests for run in firing.runs)
        )
        yield evidence.finding(firing, "The session is left open.", fix, "/end")


@contract(
    "cortex.end.mid-conversation",
    "The session is not left marked as ended while the conversation goes on.",
    source="Claude Code fires Stop after every turn, and Cortex's specification ends the session there.",
    level="warn",
    prepare=playing(_SECOND_TURN),
)
def mid_conversation(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    played = evidence.played(_SECOND_TURN)
    session = played.service.session(played.session)
    if session is None:
        raise NotExercised("The plugin creates no session.")
    if "ended_at" in session:
        message = "The first turn ends the session, and it stays ended during the second."
        yield evidence.finding(
            played.firing(STOP), message, "reopen it on the next prompt, or end it on SessionEnd", "/end"
        )


@contract(
    "cortex.end.later-turns",
    "Turns after a Stop, and those of a resumed session, still capture and nudge.",
    source=SPECIFICATION,
    prepare=playing(WHOLE_SESSION, NUDGE_DUE, *_GOING_ON),
)
def later_turns(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    usual = evidence.played(WHOLE_SESSION)
    can_capture, can_nudge = bool(usual.service.captures(usual.session)), nudges(evidence.played(NUDGE_DUE))
    if not can_capture and not can_nudge:
        raise NotExercised("The plugin neither captures nor nudges in any turn.")
    fix = "do not take an ended session for one that is over"
    for played in map(evidence.played, _GOING_ON):
        # A plugin may count the first prompt after a resume as a first message.
        if can_nudge and not nudges(played) and not (RESUME in played.case.steps and played.said(LATER)):
            yield evidence.finding(
                played.firing(LATER), f"With {played.case.name}, a due nudge does not come.", fix
            )
        if can_capture and not played.service.captures(played.session):
            yield evidence.finding(
                played.firing(REPORT), f"With {played.case.name}, a report is not saved.", fix
            )
