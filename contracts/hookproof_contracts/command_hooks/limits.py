"""A hook stays within bounds, and leaves nothing running."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import place_of_pattern
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof.sandbox.supervise import OUTPUT_LIMIT, PIPE_GRACE, PROCESS_LIMIT
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.scenarios import LEFTOVER_GRACE, WATCHED_FOR_LEFTOVERS
from hookproof_contracts.command_hooks.shared import contract, recorded, reported

_IN_BACKGROUND = r"(?m)(?<![&>])&\s*\)?\s*(;|$|done\b)|\b(nohup|setsid|Popen|spawn|fork)\b"


def _stopped(evidence: HookEvidence, ending: Ending, what: str, where: str, fix: str) -> Iterator[Finding]:
    findings = (
        evidence.finding(
            run,
            f"On {occasion(run)}, the hook {what} and was stopped.",
            place_of_pattern(evidence.host, run.handler, where),
            fix,
        )
        for run in evidence.runs()
        if run.completed.ending == ending
    )
    return first_at_each_place(findings)


@contract(
    "limits.output",
    f"A hook prints at most {OUTPUT_LIMIT // 1024**2} MiB on a stream.",
    source=reported("stdout-noise"),
    prepare=HookEvidence.play,
)
def output(evidence: HookEvidence) -> Iterator[Finding]:
    what = f"printed more than {OUTPUT_LIMIT // 1024**2} MiB"
    return _stopped(evidence, Ending.FLOODED, what, r"\b(while|for|yes)\b", "write bulk output to a file")


@contract(
    "limits.processes",
    f"A hook has at most {PROCESS_LIMIT} processes at once.",
    source=reported("hang-timeout"),
    prepare=HookEvidence.play,
)
def processes(evidence: HookEvidence) -> Iterator[Finding]:
    what = f"had more than {PROCESS_LIMIT} processes"
    return _stopped(evidence, Ending.FORKED, what, _IN_BACKGROUND, "start a few at a time, and wait for them")


@contract(
    "limits.leftover",
    "A hook leaves no process behind, and none that holds its output open.",
    source=recorded("Background children of a hook", "hang-timeout"),
    level="warn",
    prepare=HookEvidence.play,
)
def leftover(evidence: HookEvidence) -> Iterator[Finding]:
    findings = []
    for run in evidence.runs(lambda run: run.scenario.name in WATCHED_FOR_LEFTOVERS):
        if not (run.survivors or run.completed.held_streams):
            continue
        place = place_of_pattern(evidence.host, run.handler, _IN_BACKGROUND)
        holds_the_host = run.completed.held_streams and evidence.facts.launch.waits_for_children
        if run.survivors and not holds_the_host and not _keeps_one_service(evidence, run):
            process = excerpt(" ".join(run.survivors[0].argv), 200)
            message = (
                f"The {run.handler.event} hook left `{process}` running. "
                f"The host never stops it; hookproof did, {LEFTOVER_GRACE:g} s after the scenario."
            )
            findings.append(
                evidence.finding(run, message, place, "make it end by itself, or stop it on SessionEnd")
            )
        elif run.completed.held_streams:
            waits = evidence.facts.launch.waits_for_children
            cost = "and the host waits until it ends" if waits else f"for {PIPE_GRACE:g} s"
            message = f"A child of the {run.handler.event} hook holds its output, {cost}."
            findings.append(
                evidence.finding(run, message, place, "redirect the child's output: >/dev/null 2>&1")
            )
    return first_at_each_place(findings)


def _keeps_one_service(evidence: HookEvidence, run: HookRun) -> bool:
    """It ran again in that session and started no second process, so it looks after a daemon on purpose."""
    own = evidence.runs(lambda other: other.handler is run.handler and other.scenario is run.scenario)
    return len(own) > 1 and sum(bool(other.survivors) for other in own) == 1 and run is not own[-1]
