"""What came of an event, told from what the host did next."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.command_hooks.real.driver import HostDriver
from hookproof.hosts.command_hooks.real.journal import HostEvent


def effect_of(seen: HostEvent, driver: HostDriver, decisions: set[str | None]) -> str:
    """The hooks' `decisions` only choose between names for what was seen."""
    later = seen.action.sightings[seen.action.sightings.index(seen) + 1 :]
    if not any(
        hook.tap.stdout or hook.tap.stderr or hook.tap.exit or hook.tap.stopped for hook in seen.started
    ):
        return "none"  # whatever happened, the host had a reason of its own
    role, goes_on = seen.facts.role, seen.asked_after(seen.audience)
    if role.endswith("Stop"):
        return "forces_continuation" if goes_on else "none"
    if seen.payload.get("trigger") == "manual":
        return "compaction_blocked" if role == "PreCompact" and not seen.asked_after("compaction") else "none"
    if (
        role in ("SessionEnd", "Interrupt", "Notification")
        or seen.action.mishap
        or "compaction" in str(seen.payload.get("kind"))
    ):
        return "none"
    # Where a later hook ran, the end of the turn is put down to that one.
    has_ended = not goes_on and not any(
        other.started for other in later if not other.facts.role.endswith("Stop")
    )
    if role in ("PreToolUse", "PermissionRequest"):
        return _before_a_call(seen, driver, decisions, has_ended=has_ended)
    if role == "UserPromptSubmit":
        return "prompt_blocked" if has_ended else "none"
    # After the model's last words, nothing was left to hold up.
    is_last = (
        not seen.call
        and any(heard.at < seen.at for heard in seen.action.requests)
        and all(call.made_at for call in seen.action.calls)
    )
    return "ends_turn" if has_ended and not (is_last and role != "SessionStart") else "none"


def lost_the_result(seen: HostEvent) -> bool:
    """Whether the model was asked again, and not given what the tool gave."""
    if not (seen.facts.role == "PostToolUse" and seen.call and seen.call.command_that_ran):
        return False
    later = [h for h in seen.action.requests if h.at > seen.at and h.audience == seen.audience][:1]
    return any(not heard.has(line) for heard in later for line in seen.call.output.splitlines())


def _before_a_call(
    seen: HostEvent, driver: HostDriver, decisions: set[str | None], *, has_ended: bool
) -> str:
    if not (call := seen.call):
        return "none"
    after = [other for other in seen.action.sightings if other.call is call and other.at > seen.at]
    if call.was_put_to_the_user:
        return "tool_asks" if driver.is_preapproved or "ask" in decisions else "none"
    if not driver.got_past_hooks(call, after):
        is_anothers = any(other.started and other.facts.role == "PermissionRequest" for other in after)
        return "none" if is_anothers else "ends_turn" if has_ended else "tool_denied"
    if has_ended:
        return "ends_turn"
    return "tool_allowed" if "allow" in decisions and not driver.is_preapproved else "none"


def input_that_ran(seen: HostEvent, driver: HostDriver) -> Mapping[str, Any] | None:
    """Where it is not the model's."""
    if not (call := seen.call) or seen.facts.role not in ("PreToolUse", "PermissionRequest"):
        return None
    if call.command_that_ran:
        command = driver.command_in(call.command_that_ran)
        return None if command.strip() == str(call.input["command"]).strip() else {"command": command}
    ends = (s for s in seen.action.sightings if s.call is call and s.facts.role.startswith("PostToolUse"))
    ran = next((s.facts.value_in(s.payload, "tool_input") for s in ends), None)
    return (
        ran
        if seen.facts.role == "PreToolUse" and ran != seen.facts.value_in(seen.payload, "tool_input")
        else None
    )
