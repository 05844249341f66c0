"""Which of the events that the host fires belong to a step, and how a trace names each."""

from collections.abc import Collection, Mapping
from typing import Any

from hookproof.common.words import excerpt
from hookproof.hosts.claude_code.real.journal import Cast, Use
from hookproof.hosts.command_hooks.real.sightings import Payload
from hookproof.hosts.command_hooks.scenario import Turn
from hookproof.model.scenario import Event

ABOUT_A_CALL = (
    *("PreToolUse", "PermissionRequest", "PermissionDenied", "PostToolUse", "PostToolUseFailure"),
    *("PostToolBatch", "SubagentStart", "SubagentStop"),
)
_OF_NO_TURN = ("SessionStart", "SessionEnd", "InstructionsLoaded")
_THE_HOST_CHOOSES = ("agent_id", "tool_calls")


def difference(fields: Mapping[str, Any], asked: Payload, sent: Payload) -> str | None:
    """Why `sent` is not the event that was asked for."""
    for key in fields.keys() - _THE_HOST_CHOOSES:
        wanted, got = _at(asked, key), _at(sent, key)
        if key == "error" and isinstance(got, str) and got.strip().endswith(str(wanted).strip()):
            continue  # the host puts the exit code first
        if (wanted.strip() if isinstance(wanted, str) else wanted) != (
            got.strip() if isinstance(got, str) else got
        ):
            return f"it sends `{key}` as {excerpt(repr(got), 60)}, and cannot be made to send another"
    return None


def _at(payload: Any, key: str) -> Any:
    for name in key.split("."):
        payload = payload.get(name) if isinstance(payload, dict) else None
    return payload


class Lone:
    """One event, once. All that leads to it or follows it goes by unheard."""

    def __init__(self, event: Event, asked: Payload, same: Collection[str]) -> None:
        self._event, self._asked, self._fields = event, asked, {**dict.fromkeys(same), **event.fields}
        self.has_fired = False
        self.why_not: str | None = "it did not fire there"

    def __call__(self, payload: Payload, use: Use | None) -> Event | None:
        is_on_the_way = self._event.name in ABOUT_A_CALL and use and not use.call
        if not self.why_not or payload["hook_event_name"] != self._event.name or is_on_the_way:
            return None
        self.has_fired = True
        self.why_not = difference(self._fields, self._asked, payload)
        return None if self.why_not else self._event


def whole(turn: Turn | None) -> Cast:
    """Every event of a turn or, with None, those of its tool calls alone."""

    def cast(payload: Payload, use: Use | None) -> Event | None:
        name = payload["hook_event_name"]
        if name in ABOUT_A_CALL:
            return _of_a_call(name, payload, use)
        if turn is None or name in _OF_NO_TURN:
            return None
        said = {"UserPromptSubmit": "prompt", "MessageDisplay": "delta", "Stop": "last_assistant_message"}
        fields = {said[name]: turn.prompt if said[name] == "prompt" else turn.reply} if name in said else {}
        return Event(name, None, {**fields, **_again(payload)}, probe=turn.probe)

    return cast


def _of_a_call(name: str, payload: Payload, use: Use | None) -> Event | None:
    if use is None or (call := use.call) is None:
        return None
    if name.startswith("Subagent"):
        fields = {"agent_type": chosen} if (chosen := call.fields.get("tool_input.subagent_type")) else {}
        if name == "SubagentStop" and "tool_input.prompt" in call.fields:
            fields["last_assistant_message"] = use.output
        return Event(name, None, {**fields, **_again(payload)}, probe=call.probe)
    agent = {key: payload[key] for key in ("agent_id", "agent_type") if key in payload}
    if name == "PostToolBatch":
        return Event(name, None, {**agent, "tool_calls": payload["tool_calls"]}, probe=call.probe)
    fields = {k: v for k, v in call.fields.items() if name == "PostToolUse" or "tool_response" not in k}
    return Event(name, call.tool, {**agent, **fields}, probe=call.probe)


def _again(payload: Payload) -> dict[str, bool]:
    return {"stop_hook_active": True} if payload.get("stop_hook_active") else {}


def by_variant(variants: Mapping[str, str | None]) -> Cast:
    return lambda payload, _: (
        Event(name, variant=variants[name]) if (name := payload["hook_event_name"]) in variants else None
    )
