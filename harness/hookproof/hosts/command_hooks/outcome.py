"""Merge the answers of the handlers that one event ran."""

from collections.abc import Mapping, Sequence
from typing import Any

from hookproof.common.words import ends_of
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.fact_tables import EventFacts
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.scenario import UserPermissions
from hookproof.model.outcome import Decision, Delivery, Dropped, Outcome

_PRECEDENCE: tuple[Decision, ...] = ("block", "defer", "ask", "allow")


def merge(
    host: HostFacts,
    facts: EventFacts,
    answers: Sequence[Answer],
    tool: str | None,
    permissions: UserPermissions,
) -> Outcome:
    """`answers` are in the order in which their hooks finished."""
    outcome = Outcome(
        deliveries=[delivery for answer in answers for delivery in answer.deliveries],
        dropped=[dropped for answer in answers for dropped in answer.dropped],
        updated_input=next((a.updated_input for a in reversed(answers) if a.updated_input is not None), None),
    )
    decision = next(
        (decision for decision in _PRECEDENCE if any(a.decision == decision for a in answers)), None
    )
    deciders = [answer for answer in answers if decision and answer.decision == decision]
    outcome.permission = decision
    halts = bool(facts.halt) and any(answer.halts for answer in answers)
    if decision == "block" and halts and facts.block == facts.halt:
        outcome.dropped += [
            Dropped(a.reason, "`stopReason` replaces it", "overruled") for a in deciders if a.reason
        ]
    elif decision == "block":
        _block(outcome, facts, deciders, host.reason_limit)
    elif decision == "defer":
        outcome.effect = "tool_deferred"
    elif missing_inputs(host, tool, outcome.updated_input):
        outcome.effect = "tool_input_invalid"
    elif decision == "ask":
        outcome.effect = "tool_asks"
        # With nobody to ask, the call is denied with the reason.
        for audience in ("user",) if permissions.answer else ("user", "model"):
            outcome.deliveries += [Delivery(audience, a.reason, "reason") for a in deciders[-1:] if a.reason]
    elif decision == "allow" and not permissions.preapproved:
        outcome.effect = "tool_allowed"
    elif any(answer.continues for answer in answers):
        outcome.effect = "forces_continuation"
    if halts and facts.halt and outcome.effect != "tool_denied":
        outcome.effect = facts.halt
    if outcome.effect == "none" and any(answer.wakes for answer in answers):
        outcome.effect = "wakes_model"
    if outcome.effect == "prompt_blocked" and not facts.keeps_context:
        lost = [d for d in outcome.deliveries if d.audience == "model" and d.channel != "stopReason"]
        outcome.deliveries = [delivery for delivery in outcome.deliveries if delivery not in lost]
        outcome.dropped += [
            Dropped(delivery.text, "the prompt was blocked", "overruled") for delivery in lost
        ]
    return outcome


def without_halt(outcome: Outcome) -> None:
    """`continue: false` on PreToolUse takes effect after the tool, so a call that is refused goes past it."""
    reasons = [delivery for delivery in outcome.deliveries if delivery.channel == "stopReason"]
    outcome.deliveries = [delivery for delivery in outcome.deliveries if delivery not in reasons]
    outcome.dropped += [Dropped(d.text, "the tool did not run", "overruled") for d in reasons[:1]]
    outcome.effect = "tool_asks" if outcome.permission == "ask" else "none"


def missing_inputs(host: HostFacts, tool: str | None, updated: Mapping[str, Any] | None) -> list[str]:
    if updated is None or tool not in host.tools:
        return []
    return [key for key in host.tools[tool].required if key not in updated]


def _block(outcome: Outcome, facts: EventFacts, blockers: Sequence[Answer], reason_limit: int) -> None:
    effect = facts.block or "tool_denied"  # a PermissionRequest hook denies with its own decision
    outcome.effect = "none" if effect == "feedback" else effect
    outcome.replaces_result = facts.replaces_result
    heard = blockers[-1:] if effect == "tool_denied" else blockers
    for answer in blockers:
        if answer.interrupts or not any(answer is other for other in heard):
            why = (
                "`interrupt` ends the turn without it" if answer.interrupts else "a later denial replaced it"
            )
            outcome.dropped += [Dropped(answer.reason, why, "overruled")] if answer.reason else []
            continue
        reason = ends_of(answer.reason, reason_limit) or answer.default_reason
        audiences = [facts.reason or "model", *([] if facts.out_of_view else ["user"])]
        outcome.deliveries += [Delivery(audience, reason, "reason") for audience in dict.fromkeys(audiences)]
