"""Whether a run that went wrong surely hurts a user."""

from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.results import Status
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.breakage import breakage_in
from hookproof_contracts.command_hooks.gathering.causes import Trouble
from hookproof_contracts.command_hooks.gathering.probes import MEGABYTE
from hookproof_contracts.command_hooks.gathering.symptoms import Symptom


def status_of(evidence: HookEvidence, trouble: Trouble) -> Status | None:
    """None for the contract's own level."""
    run = trouble.run
    if trouble.symptom == Symptom.HIDDEN_ERROR and (broke := breakage_in(run)) and not broke.is_sure:
        return "warn"
    return "warn" if run.event.probe == MEGABYTE and not gets_past_a_guard(evidence, run) else None


def gets_past_a_guard(evidence: HookEvidence, run: HookRun) -> bool:
    """The handler stops other input of this kind, and gave no verdict on this."""
    return not run.answer.decision and any(
        other.answer.decision in ("block", "ask")
        and (other.handler, other.event.tool) == (run.handler, run.event.tool)
        and other.handler.facts.block in ("tool_denied", "prompt_blocked")
        for other in evidence.runs()
    )
