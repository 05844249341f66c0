"""Play one step. A lone event is provoked by the shortest session that leads to it."""

from collections.abc import Sequence
from dataclasses import replace

from hookproof.hosts.claude_code.real import effects, step_events
from hookproof.hosts.claude_code.real.calls import asked_payload, uses_for
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.claude_code.real.provoking import lead_to
from hookproof.hosts.claude_code.real.session import RealSession
from hookproof.hosts.command_hooks.scenario import (
    Clear,
    Compaction,
    RunScript,
    Step,
    SwitchSession,
    ToolCall,
    Turn,
)
from hookproof.model.scenario import Event

_IN_A_COMPACTION = {
    "PreCompact": None,
    "SubagentStop": "compaction",
    "SessionStart": "compact",
    "PostCompact": None,
}
_SAME_AS_RECORDED = (
    "stop_hook_active",
    "tool_name",
    "source",
    "reason",
    "trigger",
    "notification_type",
    "load_reason",
)


def play(session: RealSession, step: Step) -> str | None:
    """Says why, where the real host cannot be brought to do what the step asks."""
    match step:
        case Event():
            return _provoke(session, step)
        case Turn():
            return _converse(session, step, [replace(c, probe=c.probe or step.probe) for c in step.calls])
        case ToolCall():
            return _converse(session, None, [step])
        case Compaction():
            session.compact(exchange := UserAction(step_events.by_variant(_IN_A_COMPACTION)))
            return None if exchange.sightings else "it refused to compact"
        case Clear():
            session.clear(
                UserAction(step_events.by_variant(dict.fromkeys(("SessionEnd", "SessionStart"), "clear")))
            )
            return None
        case RunScript():
            return "only the simulator runs a plugin's scripts"
        case SwitchSession():
            return "only the simulator keeps two sessions open"


def _converse(session: RealSession, turn: Turn | None, calls: Sequence[ToolCall]) -> str | None:
    places = session.driver.setting.places
    session.open()
    said = {"prompt": turn.prompt, "reply": turn.reply} if turn else {"prompt": "", "reply": "Done."}
    texts = asked_payload(Event("UserPromptSubmit", None, said), places)
    exchange = UserAction(step_events.whole(turn), list(uses_for(calls, places)), texts["reply"])
    if turn is None:
        session.run(exchange)
    else:
        session.say(texts["prompt"], exchange)
    if not any(sighting.name.startswith("UserPrompt") for sighting in exchange.sightings):
        return "it does not take that text for a prompt"
    faults = []
    for use in (each for outer in exchange.uses for each in (outer, *outer.inner)):
        if not (use.call and use.is_made):
            continue
        seen = {s.name: s for s in exchange.sightings if s.payload.get("tool_use_id") == use.id}
        ending, other = ("PostToolUse", "PostToolUseFailure")[:: -1 if use.call.fails else 1]
        results = {key: value for key, value in use.call.fields.items() if key.startswith("tool_response")}
        last = next((s for s in reversed(exchange.sightings) if s.use is use), None)
        is_foreseen = "PreToolUse" in seen or session.driver.setting.rules.denying_at_once(
            use.tool, use.input
        )
        if last and is_foreseen and effects.is_denied_by_rule(last):
            continue
        if "PreToolUse" not in seen:
            faults.append(f"it refuses that call of {use.tool} before any hook runs")
        elif other in seen:
            faults.append(f"there that call of {use.tool} leads to {other}")
        elif ending in seen:
            asked = asked_payload(Event(ending, use.tool, use.call.fields), places)
            faults += filter(None, [step_events.difference(results, asked, seen[ending].payload)])
    return "; ".join(faults) or None


def _provoke(session: RealSession, event: Event) -> str | None:
    driver = session.driver
    asked = asked_payload(event, driver.setting.places)
    if "session_id" in event.fields:
        session.use_id(str(asked["session_id"]))
    lone = step_events.Lone(event, asked, [key for key in _SAME_AS_RECORDED if key in asked])
    mode = event.fields.get("permission_mode", "auto" if event.name == "PermissionDenied" else None)
    if mode:
        session.open()
        driver.control("set_permission_mode", mode=mode)
    refusal = lead_to(session, event, asked, UserAction(lone))
    if not refusal:
        driver.settle(lambda: lone.has_fired)
    if mode:
        driver.control("set_permission_mode", mode="default")
    return refusal or lone.why_not
