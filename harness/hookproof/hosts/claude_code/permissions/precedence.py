"""What becomes of a call when both its hooks and a rule have a say."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.command_hooks.outcome import without_halt
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.outcome import Dropped, Outcome, PermissionRule
from hookproof.model.scenario import Event


def apply_rule(outcome: Outcome, rule: PermissionRule | None) -> None:
    """A hook can stop a call that a rule allows, but cannot let one past a rule."""
    if rule is None or outcome.blocks:
        return
    if rule.decision == "block":
        without_halt(outcome)
        reasons = [delivery for delivery in outcome.deliveries if delivery.channel == "reason"]
        outcome.deliveries = [delivery for delivery in outcome.deliveries if delivery not in reasons]
        outcome.dropped += [Dropped(d.text, "a rule denies the call", "overruled") for d in reasons[:1]]
        outcome.effect, outcome.rule = "tool_denied", rule
    elif rule.decision == "ask" or outcome.permission is None:
        outcome.rule = rule
        if outcome.effect in ("none", "tool_allowed"):
            outcome.effect = "tool_asks" if rule.decision == "ask" else "tool_allowed"


def refused_at_once(request: Event, payload: Mapping[str, Any], rule: PermissionRule) -> HookFiring:
    """It stands where PreToolUse would have been."""
    return HookFiring(request, payload, Outcome("tool_denied", rule=rule))
