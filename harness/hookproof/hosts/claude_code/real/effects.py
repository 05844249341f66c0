"""An event's effect, read from what the host did next and never from what its hooks printed."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from hookproof.fakes.messages_api import texts_in
from hookproof.hosts.claude_code.real.journal import Sighting, is_async
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.model.outcome import PermissionRule

_RESULTS = ("PostToolUse", "PostToolUseFailure")
_DENIED_AGENT = re.compile(r"Agent type '.*' has been denied by permission rule")


def effect_of(sighting: Sighting, records: Sequence[Message], *, allows: bool) -> str:
    """`records` are the transcript's, on its hooks. `allows` where a hook offered a permission."""
    exchange, name = sighting.exchange, sighting.name
    asked = [question.audience for question in exchange.questions if question.at > sighting.at]
    later = [other for other in exchange.sightings if other.at > sighting.at]
    effect = "none"
    if name in ("UserPromptSubmit", "UserPromptExpansion") and not asked:
        return "prompt_blocked"
    if name == "PreCompact" and "compaction" not in asked:
        return "compaction_blocked"
    if name == "PreSkillShellCommand":
        said = json.dumps([m.get("content") or m.get("message") for m in _after(sighting)])
        return "tool_denied" if '"Not run in /' in said or '"Operation stopped by hook' in said else "none"
    if name in ("PreToolUse", "PermissionRequest"):
        effect = _fate_of_call(sighting, later, allows)
    is_our_block = name == exchange.continues and not sighting.payload["stop_hook_active"]
    if name in ("Stop", "SubagentStop") and not is_our_block:
        next_stop = next((other for other in later if other.name == name), None)
        is_again = next_stop and next_stop.payload.get("agent_id") == sighting.payload.get("agent_id")
        if next_stop and is_again and next_stop.payload["stop_hook_active"] and not _is_woken(sighting):
            effect = "forces_continuation"
    has_ended = any(
        m.get("terminal_reason") in ("hook_stopped", "stop_hook_prevented") for m in _after(sighting)
    )
    if (
        has_ended
        and effect != "tool_denied"
        and any(r["type"] == "hook_stopped_continuation" for r in records)
    ):
        return "ends_turn"
    return "wakes_model" if effect == "none" and _is_woken(sighting) else effect


def is_denied_by_rule(sighting: Sighting) -> bool:
    """Whether the host says so of the event's call. It offers no denied tool, and a denied agent fails."""
    metas = (meta for result in _results_of(sighting) for meta in result.get("tool_result_meta") or ())
    errors = (str(s.payload.get("error")) for s in sighting.exchange.sightings if s.use is sighting.use)
    return any(map(_DENIED_AGENT.match, errors)) or any(
        meta.get("refused_by") == "rule" or meta.get("call_ended") == "target_unavailable" for meta in metas
    )


def _results_of(sighting: Sighting) -> Iterator[Message]:
    for _, message in sighting.exchange.messages:
        if sighting.use and any(
            m.get("id") == sighting.use.id for m in message.get("tool_result_meta") or ()
        ):
            yield message


def effect_of_rules(sighting: Sighting, effect: str, rule: PermissionRule | None) -> str | None:
    """None where no rule decided the call. The host does not name the rule, so that is our reading."""
    if sighting.name not in ("PreToolUse", "PermissionRequest") or effect == "tool_deferred":
        return None
    later = [s for s in sighting.exchange.sightings if s.at > sighting.at and s.use is sighting.use]
    followed = [other.name for other in later]
    if is_denied_by_rule(sighting) and "PermissionRequest" not in followed:
        return "tool_denied"
    if rule is None or effect not in ("none", "tool_allowed", "tool_asks"):
        return None
    if rule.decision == "ask" and "PermissionRequest" in followed:
        is_answered = is_denied_by_rule(sighting) or any(map(_decided_by_hook, _results_of(sighting)))
        return effect if is_answered else "tool_asks"
    has_passed = "PermissionRequest" not in followed and any(name in _RESULTS for name in followed)
    return "tool_allowed" if rule.decision == "allow" and has_passed else None


def input_that_ran(sighting: Sighting) -> dict[str, Any] | None:
    """The tool's input, where a hook of this event replaced it."""
    if sighting.name not in ("PreToolUse", "PermissionRequest"):
        return None
    later = (s for s in sighting.exchange.sightings if s.at > sighting.at and s.use is sighting.use)
    given = next((s.payload["tool_input"] for s in later if "tool_input" in s.payload), None)
    return given if given != sighting.payload["tool_input"] else None


def _after(sighting: Sighting) -> Iterator[Message]:
    return (message for at, message in sighting.exchange.messages if at > sighting.at)


def _is_woken(sighting: Sighting) -> bool:
    could_wake = any(is_async(started) and started.tap.exit for started in sighting.started)
    return could_wake and any(q.is_a_wake for q in sighting.exchange.questions if q.at > sighting.at)


def _fate_of_call(sighting: Sighting, later: Sequence[Sighting], allows: bool) -> str:
    call = sighting.use.id if sighting.use else None
    followed = [other.name for other in later if other.use is sighting.use]
    has_run = any(name in _RESULTS for name in followed)
    messages = [m.get("request", m) for m in _after(sighting) if call and call in json.dumps(m)]
    asks = [m for m in messages if m.get("subtype") in ("can_use_tool", "permission_denied")]
    results = (m["message"]["content"] for m in messages if m.get("type") == "user")
    said = "".join(text for result in results for text in texts_in(result))
    if sighting.name == "PermissionRequest":
        by_hook = any(_decided_by_hook(message) for message in messages)
        return "none" if not by_hook else "tool_allowed" if has_run else "tool_denied"
    if any(message.get("terminal_reason") == "tool_deferred" for message in messages):
        return "tool_deferred"
    if not has_run and "returned updatedInput that failed" in said:
        return "tool_input_invalid"
    if not has_run and said.startswith("PreToolUse:"):
        return "tool_denied"
    if asks and asks[0].get("decision_reason_type") == "hook" and _is_from_this_event(asks[0], followed):
        return "tool_asks"
    return "tool_allowed" if allows and has_run and "PermissionRequest" not in followed else "none"


def _is_from_this_event(ask: Message, followed: Sequence[str]) -> bool:
    return ask["subtype"] == "can_use_tool" or "PermissionRequest" not in followed


def _decided_by_hook(message: Message) -> bool:
    metas = message.get("tool_result_meta") or ()
    sources = [meta.get("permission_decision", {}).get("source") for meta in metas]
    return "hook" in sources or (message.get("subtype"), message.get("decision_reason_type")) == (
        "permission_denied",
        "hook",
    )
