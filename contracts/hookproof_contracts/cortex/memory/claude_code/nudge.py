"""The reminder to save: due once the session is 5 minutes old and the last save is 15."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from typing import Any

from hookproof import Finding, NotExercised
from hookproof.model.scenario import Event
from hookproof_contracts.cortex.fake import FakeCortex
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    HOUR,
    NUDGE_DUE,
    ClaudeCodeMemoryEvidence,
    aged,
)
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.memory.server_faults import rewriting
from hookproof_contracts.cortex.names import SPECIFICATION
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import FIRST, LATER, START, HookCase, PlayedHookCase

_SESSION_AGE, _SAVE_AGE = 300, 900
# The hooks read the real clock, which runs on while they start, so the early side needs more room.
_BEFORE, _AFTER = -30, 10


def nudges(played: PlayedHookCase[FakeCortex], step: Event = LATER) -> bool:
    return bool(re.search(r"(?i)sav(e|ing)", played.said(step))) and "ToolSearch" not in played.said(step)


def require_nudge(evidence: ClaudeCodeMemoryEvidence) -> None:
    if not nudges(evidence.played(NUDGE_DUE)):
        raise NotExercised("The plugin never nudges.")


def _case(session_age: float, save_age: float | None) -> HookCase:
    save = "no save" if save_age is None else f"a save {save_age:g} s old"
    return HookCase(
        f"a session {session_age:g} s old and {save}",
        [START, FIRST, LATER],
        set_up=aged(session_age, save_age),
    )


def _restamped(hours: float) -> Callable[[Any], Any]:
    """The same instants, written as upstream's server can write them: with a fraction, and an offset."""
    zone = timezone(timedelta(hours=hours))

    def restamp(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: restamp(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [restamp(item) for item in value]
        if key.endswith("_at"):
            return (
                datetime.fromisoformat(value)
                .astimezone(zone)
                .isoformat(timespec="microseconds")
                .replace("+00:00", "Z")
            )
        return value

    return restamp


def _abroad(case: HookCase, zone: str, server_hours: float) -> HookCase:
    def set_up(service: FakeCortex, session: str) -> None:
        assert case.set_up
        case.set_up(service, session)
        service.tamper = rewriting(_restamped(server_hours))

    name = f"{case.name}, TZ={zone} and stamps at UTC{server_hours:+g}"
    return replace(case, name=name, env={"TZ": zone}, set_up=set_up)


_EDGES = [
    (_case(HOUR, _SAVE_AGE + _AFTER), True),
    (_case(HOUR, _SAVE_AGE + _BEFORE), False),
    (_case(_SESSION_AGE + _AFTER, HOUR), True),
    (_case(_SESSION_AGE + _BEFORE, HOUR), False),
]
# POSIX zones need no time zone database. Their sign is the reverse of UTC's.
_ZONES = [
    (_abroad(case, zone, hours), is_due)
    for zone, hours in (("JST-9", 0), ("PST8", 5.5))
    for case, is_due in _EDGES[:2]
]
_NO_SAVES = [(_case(HOUR, None), True), (_case(_SESSION_AGE + _BEFORE, None), False)]


def _mistimed(
    evidence: ClaudeCodeMemoryEvidence, expected: Iterable[tuple[HookCase, bool]], fix: str, *near: str
) -> Iterator[Finding]:
    for case, is_due in expected:
        played = evidence.played(case)
        if nudges(played) != is_due:
            message = f"With {case.name}, there is {'no nudge' if is_due else 'a nudge too early'}."
            yield evidence.finding(played.firing(LATER), message, fix, *near)
            return


@contract(
    "cortex.nudge.thresholds",
    "The nudge comes once the session is 5 minutes old and the project's last save 15, and not before.",
    source=SPECIFICATION,
    prepare=playing(*(case for case, _ in _EDGES)),
)
def thresholds(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    return _mistimed(
        evidence,
        _EDGES,
        "compare the ages of the session and of this project's newest save with 300 s and 900 s",
        r"\b[39]00\b",
    )


@contract(
    "cortex.nudge.time-zone",
    "The nudge comes at the same moment in any time zone, and with fractions or offsets in time stamps.",
    source=SPECIFICATION,
    prepare=playing(NUDGE_DUE, *(case for case, _ in _ZONES)),
)
def time_zone(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    require_nudge(evidence)
    return _mistimed(evidence, _ZONES, "keep the zone when a time stamp is parsed", r"\bdate\b")


@contract(
    "cortex.nudge.no-saves",
    "A project that has never saved is nudged too, once the session is 5 minutes old.",
    source=SPECIFICATION,
    prepare=playing(NUDGE_DUE, *(case for case, _ in _NO_SAVES)),
)
def no_saves(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    require_nudge(evidence)
    return _mistimed(evidence, _NO_SAVES, "treat an empty list as a save long ago", "created_at")


@contract(
    "cortex.nudge.rests",
    "The nudge is not repeated on the very next prompt.",
    source="The specification sets no pause, but a reminder on every prompt crowds the model's context.",
    level="warn",
    prepare=playing(NUDGE_DUE),
)
def rests(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    require_nudge(evidence)
    played, step = evidence.played(NUDGE_DUE), NUDGE_DUE.steps[-1]
    if nudges(played, step):
        yield evidence.finding(
            played.firing(step), "The nudge comes again on the next prompt.", "let it rest for a while"
        )
