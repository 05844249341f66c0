"""A hook's arguments as an author captured them: `{input, output}`, `[input, output]`, or an event."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.opencode import HOST, facts
from hookproof.model.errors import UsageError

_SIDES = ("input", "output")
_OF_THE_SESSION = ("sessionID", "callID", "messageID", "tool")


def _sides_of(payload: Any) -> Mapping[str, Any]:
    if isinstance(payload, dict) and isinstance(payload.get("args"), list):
        payload = payload["args"]
    if isinstance(payload, list):
        payload = dict(zip(_SIDES, payload, strict=False))
    if "properties" in payload:
        payload = {"event": payload}
    if "event" in payload:
        payload = {"input": payload}
    return {side: payload[side] for side in _SIDES if isinstance(payload.get(side), dict)}


def event_name_in(payload: Any) -> str | None:
    event = _sides_of(payload).get("input", {}).get("event")
    named = payload.get("hook") if isinstance(payload, dict) else None
    name = event.get("type") if isinstance(event, dict) else named
    return name if isinstance(name, str) else None


def tool_in(payload: Any) -> str | None:
    tool = _sides_of(payload).get("input", {}).get("tool")
    return tool if isinstance(tool, str) else None


def fields_in(payload: Any, name: str) -> list[tuple[list[str], Any]]:
    """Each with its whole path. The ids stay those of the scratch session."""
    sides = _sides_of(payload)
    found: list[tuple[list[str], Any]] = [([side], table) for side, table in sides.items()]
    if name in facts.EVENTS:
        event = sides.get("input", {}).get("event")
        found = (
            [(["input", "event", "properties"], event.get("properties"))] if isinstance(event, dict) else []
        )
    if not (tables := [(path, table) for path, table in found if isinstance(table, dict)]):
        shape = (
            '{"type": ..., "properties": ...}' if name in facts.EVENTS else '{"input": ..., "output": ...}'
        )
        raise UsageError(f"--input: for {name} in {HOST}, give {shape}")
    fields: list[tuple[list[str], Any]] = []
    for path, table in tables:
        for key, value in table.items():
            if key == "args" and isinstance(value, dict):
                fields += (([*path, key, inner], item) for inner, item in value.items())
            elif key not in _OF_THE_SESSION:
                fields.append(([*path, key], value))
    return fields
