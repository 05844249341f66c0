"""A local service that is down, stalled or talking nonsense does not take the session with it."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.locations import Place, place_of_error, place_of_frames, place_of_pattern
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.scenarios import Kind
from hookproof_contracts.command_hooks.gathering.symptoms import Symptom, calls_local_service, error_text
from hookproof_contracts.command_hooks.shared import contract, reported

_CLIENT = r"\b(curl|wget|urlopen|fetch|requests\.\w+|http\.(get|request)|connect)\b"
_STATES = {"refuse": "is down", "stall": "never answers", "garbage": "answers with HTML", "ok": "answers {}"}


def _require_traffic(evidence: HookEvidence) -> None:
    evidence.runs(
        lambda run: calls_local_service(run) or (run.scenario.name == Kind.SERVICE and run.requests),
        "No hook was seen to call a local service.",
    )


def _when(run: HookRun) -> str:
    service = run.scenario.world.service
    ports = [attempt.port for attempt in connections(run.notes)] or [request.port for request in run.requests]
    later = f" from request {service.after + 1} on" if service.after else ""
    state = _STATES.get(service.name, f"answers {service.name}")
    where = f" on port {ports[-1]}" if ports else ""
    return f"When the service{where} {state}{later}, the {run.handler.event} hook"


def _place_of_request(evidence: HookEvidence, run: HookRun) -> Place:
    attempts = connections(run.notes)
    if attempts and attempts[-1].frames:
        return place_of_frames(evidence.host, run, attempts[-1].frames, "urlopen")
    route = run.requests[-1].target.partition("?")[0].rpartition("/")[2] if run.requests else ""
    return place_of_pattern(
        evidence.host, run.handler, *([rf"{_CLIENT}.*/{route}\b"] if route.isalnum() else []), _CLIENT
    )


@contract(
    "service.hook-error",
    "A local service that is down, failing or talking nonsense causes no hook error.",
    source=reported("ordinary-input"),
    prepare=HookEvidence.play,
)
def hook_error(evidence: HookEvidence) -> Iterator[Finding]:
    _require_traffic(evidence)
    findings = []
    for trouble in evidence.troubled([Cause.SERVICE], Symptom.CRASH, Symptom.REJECTED):
        run = trouble.run
        said = excerpt(run.answer.error or "" if trouble.symptom == Symptom.REJECTED else error_text(run))
        outcome = "prints an answer that the host rejects" if trouble.symptom == Symptom.REJECTED else "fails"
        message = f"{_when(run)} {outcome} (exit {run.completed.exit}){f': {said}' if said else '.'}"
        place = place_of_error(evidence.host, run, _CLIENT)
        fix = "check the reply, and exit 0 without it"
        findings.append(evidence.finding(run, message, place, fix, "warn" if run.answer.is_async else None))
    return first_at_each_place(findings)


@contract(
    "service.hang",
    "A hook gives up on a stalled local service before the host gives up on the hook.",
    source=reported("hang-timeout"),
    prepare=HookEvidence.play,
)
def hang(evidence: HookEvidence) -> Iterator[Finding]:
    _require_traffic(evidence)
    findings = []
    for trouble in evidence.troubled([Cause.SERVICE], Symptom.HANG):
        run, timeout = trouble.run, trouble.run.handler.timeout
        is_certain = run.completed.ending == Ending.ABANDONED or run.time_limit == timeout
        if run.answer.is_async:
            message = f"{_when(run)} never ends: the host puts no time limit on an async hook."
        elif is_certain:
            message = f"{_when(run)} holds the session for its whole timeout of {timeout:g} s."
        else:
            message = f"{_when(run)} holds the session for more than {run.time_limit:g} s."
        fix = "give each request a short deadline: curl --max-time, timeout= or AbortSignal.timeout"
        is_a_fault = is_certain and not run.answer.is_async
        findings.append(
            evidence.finding(
                run, message, _place_of_request(evidence, run), fix, None if is_a_fault else "warn"
            )
        )
    return first_at_each_place(findings)
