"""A hook whose own code never started has not been tested, however its command exited."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.locations import entry_script
from hookproof_contracts.command_hooks.evidence import HookEvidence, occasion
from hookproof_contracts.command_hooks.gathering.causes import Cause
from hookproof_contracts.command_hooks.gathering.starts import ended_in_its_runner, never_started, turned_away
from hookproof_contracts.command_hooks.gathering.symptoms import error_text
from hookproof_contracts.command_hooks.shared import contract, reported


@contract(
    "launch.not-started",
    "Every hook's command gets as far as the hook's own code.",
    source=reported("launch-path"),
    level="blocked",
    prepare=HookEvidence.play,
)
def not_started(evidence: HookEvidence) -> Iterator[Finding]:
    """Only where no other contract knows why."""
    explained = {
        *(run.handler for run in evidence.needs),
        *(trouble.run.handler for trouble in evidence.troubles if trouble.cause != Cause.OUTSIDE_HOST),
        *(obstacle.handler for obstacle in evidence.obstacles if obstacle.finding.status is None),
    }
    for handler in evidence.handlers("command"):
        runs = [run for run in evidence.record.runs if run.handler is handler]
        if (
            handler in explained
            or not runs
            or not all(map(never_started, runs))
            or all(map(turned_away, runs))
        ):
            continue
        run, script = runs[0], entry_script(evidence.host, handler)
        code, said = run.completed.exit, excerpt(error_text(run))
        what = "the hook's code" if script.inline else f"`{script.file}`"
        ending = f": {said}" if said else "."
        message = f"On {occasion(run)}, the command exits {code} without starting {what}{ending}"
        place = handler.file, handler.line
        if code and said and not ended_in_its_runner(run):
            finding = evidence.finding(run, message, place, "correct the command", "fail")
        elif code and said:
            finding = evidence.finding(run, message, place, "install what its runner lacks, in the checkout")
        else:
            fix = "provide what the command tests for, or move the test into the script"
            finding = evidence.finding(run, message, place, fix)
        yield replace(finding, group=run.places.masked(said) or finding.fix)
    evidence.runs()
