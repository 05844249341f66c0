"""A hook finishes in the time that the host gives it."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.command_hooks.locations import place_of_pattern
from hookproof.model.activity import Ending
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.symptoms import Symptom, outside_hosts
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("Timeouts", "hang-timeout")


@contract(
    "time.hang",
    "A hook finishes before its timeout, and does not stall the session.",
    source=_SOURCE,
    prepare=HookEvidence.play,
)
def hang(evidence: HookEvidence) -> Iterator[Finding]:
    return first_at_each_place(_hangs(evidence))


def _hangs(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs()
    for trouble in evidence.troubled([Cause.ITSELF, Cause.OUTSIDE_HOST], Symptom.HANG):
        run, handler = trouble.run, trouble.run.handler
        if run.completed.ending != Ending.OUT_OF_TIME:
            continue  # it was ended together with a hook that ran away
        place = place_of_pattern(
            evidence.host, handler, r"\b(sleep|setTimeout|setInterval)\b", r"\b(while|read)\b"
        )
        stubborn = " It also ignored SIGTERM, and was killed." if run.completed.ignored_sigterm else ""
        stopped = f"On {occasion(run)}, the hook was stopped after {run.time_limit:g} s"
        if trouble.cause == Cause.OUTSIDE_HOST:
            message = f"{stopped}. It could not reach {', '.join(outside_hosts(run))}, so it is not judged."
            yield evidence.finding(run, message, place, "try it where that host can be reached", "skip")
        elif run.time_limit == handler.timeout and not run.answer.is_async:
            later = "an async hook" if evidence.facts.launch.has_async else "the background"
            message = f"{stopped}, its timeout, and the host discards its answer.{stubborn}"
            yield evidence.finding(run, message, place, f"do less, or do it in {later}")
        else:
            is_expected = run.answer.is_async or "timeout" in handler.spec
            waits = "" if run.answer.is_async else f" The session would wait for up to {handler.timeout:g} s."
            message = f"{stopped}, hookproof's limit.{waits}{stubborn}"
            fix = "make it finish; if it is slow on purpose, raise `hook_limit` in hookproof.toml"
            yield evidence.finding(run, message, place, fix, "warn" if is_expected else None)
