"""What the launch contracts word alike."""

from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place, occasion
from hookproof_contracts.command_hooks.gathering.obstacles import Barrier
from hookproof_contracts.command_hooks.gathering.symptoms import error_text, symptom_of


def barred_by(evidence: HookEvidence, barrier: Barrier) -> Iterator[Finding]:
    return first_at_each_place(found.finding for found in evidence.obstacles if found.barrier == barrier)


def misbehaviour(run: HookRun) -> str:
    if symptom_of(run):
        return f"fails on {occasion(run)}: {excerpt(error_text(run))}"
    return f"silently does less on {occasion(run)}."
