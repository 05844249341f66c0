"""Every hook against a server that refuses, stalls, fails or answers wrongly."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof.model.scenario import Event
from hookproof_contracts.cortex.fake import FakeCortex, Tamper
from hookproof_contracts.cortex.memory.claude_code.evidence import (
    HOUR,
    SERVER_DOWN,
    WHOLE_SESSION,
    ClaudeCodeMemoryEvidence,
    aged,
)
from hookproof_contracts.cortex.memory.claude_code.nudge import nudges
from hookproof_contracts.cortex.memory.claude_code.suite import contract
from hookproof_contracts.cortex.memory.server_faults import (
    ERROR_STATUSES,
    ON_MEMORIES_ALONE,
    SECRETS,
    WRONG,
    WRONG_BODIES,
    altering,
    rewriting,
    stalling,
)
from hookproof_contracts.cortex.memory.wording import CLAIMS_SUCCESS
from hookproof_contracts.cortex.names import WIRE_FORMAT
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.hook_cases import (
    COMPACT,
    END,
    EVERY_HOOK,
    FIRST,
    LATER,
    REPORT,
    START,
    STOP,
    HookCase,
)


@dataclass(frozen=True)
class _Fault:
    case: HookCase
    outcome: str  # what a plugin that reports outcomes should call it


def _fault(name: str, outcome: str, tamper: Tamper, steps: Sequence[Event] = EVERY_HOOK) -> _Fault:
    def set_up(service: FakeCortex, session: str) -> None:
        aged(HOUR, HOUR)(service, session)
        if START not in steps:
            service.add_session(session, seconds_ago=HOUR)
        service.tamper = tamper

    return _Fault(HookCase(name, steps, set_up=set_up, mostly_waits=outcome == "timeout"), outcome)


def _taken_by_another(service: FakeCortex, session: str) -> None:
    service.add_session(session, project="shop", directory="/elsewhere")


_USING_MEMORIES = (START, FIRST, LATER, REPORT)
_FAULTS = [
    _Fault(SERVER_DOWN, "unavailable"),
    *(_fault(*shared) for shared in ERROR_STATUSES),
    *(
        _fault(f"a server that stalls on {steps[-1].probe}", "timeout", stalling, steps)
        for steps in ([START], [COMPACT], [FIRST, LATER], [REPORT], [STOP], [END])
    ),
    *(_fault(*shared, _USING_MEMORIES) for shared in ON_MEMORIES_ALONE),
    *(_fault(*shared) for shared in WRONG_BODIES),
    _fault(
        "an extra key in the reply to an end",
        WRONG,
        rewriting(lambda r: {**r, "error": "x"}, "/end"),
        [STOP, END],
    ),
    *(
        _fault(
            f"an altered `{key}` in the reply to a save",
            WRONG,
            rewriting(altering(key), "POST /api/obs"),
            [REPORT],
        )
        for key in ("id", "session_id", "content", "title", "project", "type", "scope")
    ),
    _fault("another session in the reply", WRONG, rewriting(altering("id"), "POST /api/sessions"), [START]),
    _fault("memories with no titles", WRONG, rewriting(lambda _: [{"id": 1}], "?"), [START]),
    _Fault(HookCase("the session's id taken by another project", [START], set_up=_taken_by_another), WRONG),
]
_PLAY_ALL = playing(WHOLE_SESSION, *(fault.case for fault in _FAULTS))


def _faulted_runs(evidence: ClaudeCodeMemoryEvidence) -> list[tuple[_Fault, HookRun]]:
    """Runs that met a fault: those that called the server, or would have."""
    calling = {run.event.probe for run in evidence.played(WHOLE_SESSION).trace.runs if run.requests}
    if not calling:
        raise CouldNotTest("No hook was seen to call the server.")
    runs = ((fault, run) for fault in _FAULTS for run in evidence.played(fault.case).trace.runs)
    return [(fault, run) for fault, run in runs if run.event.probe in calling]


def _outcomes(run: HookRun) -> list[str]:
    return re.findall(r'"outcome"\s*:\s*"(\w+)"', run.completed.stderr)


@contract(
    "cortex.fault.returns-control",
    "Whatever the server does, each hook ends by itself, with no hook error and no block.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def returns_control(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    findings = []
    for fault, run in _faulted_runs(evidence):
        done, start = run.completed, f"With {fault.case.name}, the hook for {run.event.probe}"
        if done.ending != Ending.EXITED:
            findings.append(
                evidence.finding(run, f"{start} does not end.", "give each request a deadline", r"\bcurl\b")
            )
        elif done.exit != 0 or run.answer.error or run.answer.decision:
            message = (
                f"{start} fails (exit {done.exit}): {excerpt(run.answer.error or done.stderr or done.stdout)}"
            )
            findings.append(
                evidence.finding(run, message, "exit 0, and let the session go on without memory")
            )
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


@contract(
    "cortex.fault.no-false-success",
    "After a failed or wrong reply, a hook claims no success and gives no nudge.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def no_false_success(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    return first_at_each_place(_false_claims(evidence), SAME_FILE_AND_FIX)


def _false_claims(evidence: ClaudeCodeMemoryEvidence) -> Iterator[Finding]:
    fix = "accept only a 2xx reply that confirms what was sent"
    for fault, run in _faulted_runs(evidence):
        # Text for the model, such as the protocol, speaks of saving in general.
        told = [run.completed.stderr, *(d.text for d in run.answer.deliveries if run.handler.is_async)]
        if CLAIMS_SUCCESS.search(" ".join(told)):
            yield evidence.finding(
                run, f"With {fault.case.name}, the hook for {run.event.probe} claims success.", fix
            )
        elif run.event.probe == LATER.probe and nudges(evidence.played(fault.case)):
            yield evidence.finding(
                run, f"With {fault.case.name}, the hook nudges without knowing the last save.", fix
            )


@contract(
    "cortex.fault.no-leak",
    "No hook prints the token, the prompt or a report, even where the server repeats them.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def no_leak(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    runs = [*evidence.played(WHOLE_SESSION).trace.runs, *(run for _, run in _faulted_runs(evidence))]
    return first_at_each_place(
        (
            evidence.finding(
                run, f"With {run.scenario.name}, the hook for {run.event.probe} prints {what}.", "print less"
            )
            for run in runs
            for what, secret in SECRETS.items()
            # After a capture, the report is a memory that a later start may rightly show.
            if secret
            in run.completed.stderr
            + run.completed.stdout * (what != "the report" or run.event.name != START.name)
        ),
        SAME_FILE_AND_FIX,
    )


@contract(
    "cortex.fault.outcome",
    "Where a plugin reports outcomes, a good write gives one `success`, and a failed one its true cause.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def outcome(evidence: ClaudeCodeMemoryEvidence) -> Iterable[Finding]:
    healthy = [
        (_Fault(WHOLE_SESSION, "success"), run)
        for run in evidence.played(WHOLE_SESSION).trace.runs
        if run.requests
    ]
    if not any(_outcomes(run) for _, run in healthy):
        raise NotExercised('The plugin prints no {"outcome": ...} lines.')
    return first_at_each_place(
        (
            evidence.finding(
                run,
                f"With {fault.case.name}, the hook for {run.event.probe} reports "
                f"{', '.join(_outcomes(run)) or 'nothing'}, and not {fault.outcome}.",
                "report one outcome, by the status and the body of the reply",
            )
            for fault, run in (*healthy, *_faulted_runs(evidence))
            if run.event.name in (REPORT.name, STOP.name, END.name)
            and run.completed.ending == Ending.EXITED
            and _outcomes(run) != [fault.outcome]
        ),
        SAME_FILE_AND_FIX,
    )
