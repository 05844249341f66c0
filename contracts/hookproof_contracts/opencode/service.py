"""A local service that is down, stalled or confused does not take the session with it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hookproof import Finding, NotExercised
from hookproof_contracts.opencode.causes import Throw, hangs, has_error, obstacle, throws
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line
from hookproof_contracts.opencode.exports import is_meant_as_a_plugin
from hookproof_contracts.opencode.faults import GUARDS, hang
from hookproof_contracts.opencode.scenarios import PROBES
from hookproof_contracts.opencode.suite import contract, recorded

_OPENINGS = {
    "refuse": "With the local service down",
    "500": "When the local service answers 500",
    "garbage": "When another program answers on the service's port",
    "stall": "When the local service accepts a request and never answers",
}
_DEADLINE = "give each request a deadline: `signal: AbortSignal.timeout(2000)`"


def _start_if_it_calls_one(evidence: OpenCodeEvidence) -> None:
    if evidence.everyday.calls_a_local_service:
        evidence.start_all()


def _failures(evidence: OpenCodeEvidence, *services: str) -> Iterator[Finding]:
    if not evidence.everyday.calls_a_local_service:
        evidence.loaded()
        raise NotExercised("The plugin was not seen to call a local service.")
    for throw in throws(evidence):
        if throw.trace.scenario.world.service.name in services and _counts(evidence, throw):
            service = throw.trace.scenario.world.service.name
            # A guard may fail closed on purpose, and a made-up reply is not the real service's.
            is_doubtful = (throw.is_deliberate and throw.hook in GUARDS) or service == "garbage"
            message = f"{_OPENINGS[service]}: {throw.sentence}"
            fix = "catch the error, check `response.ok`, and go on without the service"
            yield evidence.finding(
                throw.trace, throw.call, message, fix, throw.frames, "warn" if is_doubtful else None, service
            )
    for trace in evidence.traces:
        service = trace.scenario.world.service.name
        for call in hangs(evidence, trace) if service in services else ():
            if not obstacle(evidence, trace, call) and (
                call.noted("connect") or (call.noted("spawn") and service != "refuse")
            ):
                found = hang(
                    evidence,
                    trace,
                    call,
                    f"{_OPENINGS[service]}, ",
                    _DEADLINE if service == "stall" else "give up sooner",
                )
                yield replace(found, status="warn" if call.ending == "returned" else None, group=found.fix)


def _counts(evidence: OpenCodeEvidence, throw: Throw) -> bool:
    if not throw.involves_service or throw.hook == "execute" or throw.trace.scenario.name == PROBES:
        return False
    if throw.call and throw.hook == "factory" and not is_meant_as_a_plugin(evidence, throw.call):
        return False
    if throw.trace.scenario.world.service.after:
        return throw.error.name in ("TimeoutError", "AbortError")
    is_old = has_error(evidence.everyday, throw.error)
    return throw.trace is evidence.everyday or (
        not is_old and throw.trace.scenario.world.service.name != "refuse"
    )


@contract(
    "opencode.service.down",
    "Nothing throws or hangs when a local service refuses connections or answers with an error.",
    source=recorded("What follows a throw in each hook", "ordinary-input"),
    prepare=_start_if_it_calls_one,
)
def down(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    return gravest_at_each_line(_failures(evidence, "refuse", "500", "garbage"))


@contract(
    "opencode.service.stalled",
    "Nothing throws or hangs when a local service accepts a request and never answers.",
    source=recorded("The absence of any timeout", "hang-timeout"),
    prepare=_start_if_it_calls_one,
)
def stalled(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    return gravest_at_each_line(_failures(evidence, "stall"))
