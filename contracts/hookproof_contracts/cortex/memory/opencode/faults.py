"""Every hook against a server that refuses, stalls, fails or answers wrongly."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from hookproof import Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.fakes.http import Reply
from hookproof.hosts.opencode.locations import key_pattern
from hookproof.hosts.opencode.needs import errors
from hookproof.hosts.opencode.scenario import Open, Turn
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.activity import Request
from hookproof_contracts.cortex.fake import FakeCortex, Tamper, remember
from hookproof_contracts.cortex.memory.opencode.evidence import (
    HEALTHY,
    LATER_PROMPT,
    SERVER_DOWN,
    OpenCodeMemoryEvidence,
    prompts,
)
from hookproof_contracts.cortex.memory.opencode.suite import contract
from hookproof_contracts.cortex.memory.server_faults import (
    ERROR_STATUSES,
    ON_MEMORIES_ALONE,
    SECRETS,
    WRONG,
    WRONG_BODIES,
    altering,
    answering,
    past_sessions,
    rewriting,
    stalling,
)
from hookproof_contracts.cortex.memory.wording import CLAIMS_SUCCESS
from hookproof_contracts.cortex.names import WIRE_FORMAT
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.services.cases import playing
from hookproof_contracts.services.opencode import EVERY_HOOK, PROMPT, OpenCodeCase

_OUTCOME = re.compile(r"\b(session|prompt|observation) delivery (\w+)")
_ALL, _WRITES = ("session", "prompt", "observation"), ("prompt", "observation")


@dataclass(frozen=True)
class _Fault:
    case: OpenCodeCase
    outcome: str  # what a plugin that reports outcomes should call it
    kinds: tuple[str, ...] = _ALL  # of the deliveries that fail


def _fault(name: str, outcome: str, tamper: Tamper, kinds: tuple[str, ...] = _ALL) -> _Fault:
    def set_up(service: FakeCortex) -> None:
        remember(service)
        service.tamper = tamper

    return _Fault(OpenCodeCase(name, EVERY_HOOK, set_up=set_up), outcome, kinds)


def _altered(kind: str, key: str) -> _Fault:
    tamper = rewriting(lambda record: altering(key)(record) if key in record else record, f" /api/{kind}s")
    return _fault(
        f"an altered `{key}` in the reply to a new {kind}",
        WRONG,
        tamper,
        _ALL if kind == "session" else (kind,),
    )


_FAULTS = [
    _Fault(SERVER_DOWN, "unavailable"),
    *(_fault(*shared) for shared in ERROR_STATUSES),
    _fault("a server that stalls", "timeout", stalling),
    *(_fault(*shared, _WRITES) for shared in ON_MEMORIES_ALONE),
    *(_fault(*shared) for shared in WRONG_BODIES),
    _fault(
        "another route's replies, only for memories",
        WRONG,
        past_sessions(answering(200, b'{"status":"ok"}')),
        _WRITES,
    ),
    _fault("memories with no titles", WRONG, rewriting(lambda _: [{"id": 1}, None], "?"), ()),
    _altered("session", "id"),
    *(_altered(kind, key) for kind in _WRITES for key in ("id", "session_id", "content")),
]
_PLAY_ALL = playing(HEALTHY, *(fault.case for fault in _FAULTS))


def _faulted(evidence: OpenCodeMemoryEvidence) -> list[tuple[_Fault, OpenCodeTrace]]:
    evidence.require_traffic()
    return [(fault, evidence.played(fault.case).trace) for fault in _FAULTS]


@contract(
    "cortex.opencode.returns-control",
    "Whatever the server does, no hook throws or holds the session for long.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def returns_control(evidence: OpenCodeMemoryEvidence) -> Iterable[Finding]:
    findings = []
    for fault, trace in _faulted(evidence):
        for call, error in errors(trace):
            message = (
                f"With {fault.case.name}, `{call.hook if call else 'the plugin'}` throws: "
                f"{excerpt(error.message)}"
            )
            findings.append(
                evidence.finding(
                    message, "catch it, and go on without memory", key_pattern(call.hook if call else "fetch")
                )
            )
        for call in (call for call in trace.calls if call.hook != "event"):
            if call.ending in ("never", "limit", "pending") or call.waited > evidence.config.hook_limit:
                how = f"waits {call.waited:.0f} s" if call.ending == "returned" else "never settles"
                message = f"With {fault.case.name}, `{call.hook}` {how}."
                findings.append(evidence.finding(message, "give each request a short deadline", r"\bfetch\("))
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


@contract(
    "cortex.opencode.outcome",
    "Where a plugin logs how a delivery went, it says `success` only for one, and else the true cause.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def outcome(evidence: OpenCodeMemoryEvidence) -> Iterable[Finding]:
    faulted = _faulted(evidence)
    if not any(trace.logged() for _, trace in faulted):
        raise NotExercised("The plugin logs nothing.")
    findings = []
    fix = "accept only a 2xx reply that confirms what was sent, and report by its status"
    for fault, trace in [(_Fault(HEALTHY, "success"), evidence.played(HEALTHY).trace), *faulted]:
        log = "\n".join(trace.logged())
        for kind, said in _OUTCOME.findall(log):
            # Writes need a session, so after it fails a plugin may give them its cause or one of their own.
            follows = kind != "session" and "session" in fault.kinds and fault.outcome != "success"
            if kind in fault.kinds and said != fault.outcome and (said == "success" or not follows):
                message = (
                    f"With {fault.case.name}, the {kind} is reported as {said}, and not as {fault.outcome}."
                )
                findings.append(evidence.finding(message, fix, f"[\"']{said}[\"']", "delivery"))
        if (
            fault.kinds == _ALL
            and fault.outcome != "success"
            and not _OUTCOME.search(log)
            and CLAIMS_SUCCESS.search(log)
        ):
            findings.append(
                evidence.finding(f"With {fault.case.name}, the log claims success.", fix, r"\.log\(")
            )
    return first_at_each_place(findings, SAME_FILE_AND_FIX)


@contract(
    "cortex.opencode.no-leak",
    "The log holds neither the token, nor a prompt or a report, even where the server repeats them.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def no_leak(evidence: OpenCodeMemoryEvidence) -> Iterable[Finding]:
    traces = [evidence.played(HEALTHY).trace, *(trace for _, trace in _faulted(evidence))]
    return first_at_each_place(
        (
            evidence.finding(
                f"With {trace.scenario.name}, the log holds {what}.", "log less", r"\.(log|warn|error|info)\("
            )
            for trace in traces
            for what, secret in SECRETS.items()
            if secret in "\n".join(trace.logged())
        ),
        SAME_FILE_AND_FIX,
    )


@contract(
    "cortex.opencode.confirmed",
    "Nothing is written for a session that the server has not confirmed.",
    source=WIRE_FORMAT,
    prepare=_PLAY_ALL,
)
def confirmed(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    for fault, trace in _faulted(evidence):
        writes = (r.target for r in trace.requests if r.method == "POST" and r.target != "/api/sessions")
        if fault.kinds == _ALL and fault.outcome != "conflict" and (target := next(writes, None)):
            message = (
                f"With {fault.case.name}, it still posts to {re.sub(r'ses_[0-9A-Za-z]+', 'ID', target)}."
            )
            yield evidence.finding(
                message, "write only after a reply that repeats the session", "/api/sessions"
            )
            return


def _failing_at_first(service: FakeCortex) -> None:
    seen: list[Request] = []

    def tamper(request: Request, honestly: Callable[[], Reply]) -> Reply:
        seen.append(request)
        return Reply(503) if len(seen) == 1 else honestly()

    service.tamper = tamper


_LATE = OpenCodeCase(
    "a server whose first answer is 503",
    [Open(), Turn([PROMPT]), Turn([LATER_PROMPT])],
    set_up=_failing_at_first,
)


@contract(
    "cortex.opencode.recovers",
    "A session that could not be created is tried again, so that later prompts are saved.",
    source=WIRE_FORMAT,
    prepare=playing(HEALTHY, _LATE),
)
def recovers(evidence: OpenCodeMemoryEvidence) -> Iterator[Finding]:
    if not prompts(evidence.played(HEALTHY)):
        raise NotExercised("The plugin saves no prompt.")
    if not any(LATER_PROMPT in saved for saved in prompts(evidence.played(_LATE))):
        message = f"With {_LATE.name}, later prompts are not saved."
        yield evidence.finding(message, "remember a session only once it is confirmed", "/api/sessions")
