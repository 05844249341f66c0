"""A guard decides on what a call does, however it is written.

No contract is about approvals, since the host never calls `permission.ask`.
"""

from collections.abc import Iterator

from hookproof import CouldNotTest, Finding
from hookproof.engine.follow_up import FollowUp
from hookproof_contracts.guards import findings
from hookproof_contracts.guards.trials import RUNS, Tried, try_guards
from hookproof_contracts.opencode.evidence import OpenCodeEvidence
from hookproof_contracts.opencode.guard_plugin import PluginGuard
from hookproof_contracts.opencode.suite import contract


@FollowUp
def guard_trials(evidence: OpenCodeEvidence) -> list[Tried]:
    evidence.start_all()
    if not (guard := PluginGuard(evidence)).may_stop:
        return []
    if not evidence.can_be_probed:
        raise CouldNotTest(findings.WITHHELD)
    return try_guards([guard], evidence.lab.budget(RUNS))


@contract(
    "opencode.guard.spelling",
    findings.SPELLING_RULE,
    source=findings.SOURCE,
    level="warn",
    prepare=guard_trials.play,
)
def spelling(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    return findings.leaking(guard_trials.of(evidence))


@contract(
    "opencode.guard.mention",
    findings.MENTION_RULE,
    source=findings.SOURCE,
    level="warn",
    prepare=guard_trials.play,
)
def mention(evidence: OpenCodeEvidence) -> Iterator[Finding]:
    return findings.overreaching(guard_trials.of(evidence))
