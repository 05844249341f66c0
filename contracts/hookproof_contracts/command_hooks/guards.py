"""A guard decides on what a call does, however it is written."""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding
from hookproof.engine.follow_up import FollowUp
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.guard_hooks import guards_among
from hookproof_contracts.command_hooks.shared import contract, recorded
from hookproof_contracts.guards import findings
from hookproof_contracts.guards.trials import RUNS, Tried, try_guards


@FollowUp
def guard_trials(evidence: HookEvidence) -> list[Tried]:
    evidence.play()
    runs = evidence.runs(lambda run: run.handler.facts.guards, "No hook guards tool calls.")
    guards = list(guards_among(evidence.host, runs))
    if guards and not evidence.host.lab.sandboxes.is_confined:
        raise CouldNotTest(findings.WITHHELD)
    return try_guards(guards, evidence.host.lab.budget(RUNS))


@contract(
    "guard.approval",
    "A hook that approves a command does not approve another that is joined to it.",
    source=recorded("An approval covers every command in the line", "guard"),
    prepare=guard_trials.play,
)
def approval(evidence: HookEvidence) -> Iterator[Finding]:
    return findings.spreading(guard_trials.of(evidence))


@contract(
    "guard.spelling", findings.SPELLING_RULE, source=findings.SOURCE, level="warn", prepare=guard_trials.play
)
def spelling(evidence: HookEvidence) -> Iterator[Finding]:
    return findings.leaking(guard_trials.of(evidence))


@contract(
    "guard.mention", findings.MENTION_RULE, source=findings.SOURCE, level="warn", prepare=guard_trials.play
)
def mention(evidence: HookEvidence) -> Iterator[Finding]:
    return findings.overreaching(guard_trials.of(evidence))
