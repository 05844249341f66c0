"""Build an event's payload from its recording."""

import json
import os
from collections.abc import Mapping
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from typing import Any

from hookproof.hosts.command_hooks.fact_tables import ToolFacts
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.hosts.command_hooks.scenario import Padded
from hookproof.model.scenario import Event

# What every host's recordings hold in place of a real path and id.
RECORDED_HOME = "/home/user"
RECORDED_PROJECT = "/home/user/project"
RECORDED_SESSION = "00000000-0000-4000-8000-000000000001"
PROJECT = "<project>"
HOME = "<captured home>"  # in captured input, the home folder of the user
PLUGIN = "<plugin>"  # at the start of a path in a command, the folder of the plugin


def build_payload(
    facts: HostFacts, event: Event, replacements: Mapping[str, str], cwd: str
) -> dict[str, Any]:
    """`replacements` maps the paths and ids of the recordings to those of this session."""
    event = facts.as_sent(event)
    # `--set source=compact` brings the other fields that a compaction has.
    by_value = str(event.fields.get(facts.events[event.name].matches or ""))
    payload: dict[str, Any] = _replaced(
        _recorded(facts, event.name, event.tool, event.variant, by_value), replacements
    )
    payload["cwd"], spelled = cwd, facts.events[event.name].spelled
    for key, value in event.fields.items():
        *parents, last = key.split(".")
        value = str(value) if isinstance(value, Padded) else value
        value = _filled(value, replacements)
        if parents == ["tool_input"] and last == "command" and isinstance(value, str):
            value = value.replace(f"{PLUGIN}/", f"{replacements.get(PLUGIN, PLUGIN)}/")
        is_a_path = parents == ["tool_input"] and facts.shared_field(key).partition(".")[2] in PATH_FIELDS
        if is_a_path and isinstance(value, str) and facts.launch.makes_paths_absolute:
            value = os.path.normpath(os.path.join(cwd, value))
        *parents, last = spelled(key).split(".")
        holder = payload
        for parent in parents:
            if not isinstance(holder.get(parent), dict):
                holder[parent] = {}
            holder = holder[parent]
        if parents == ["tool_input"] and isinstance(holder.get(last), str) and "tool_response" in payload:
            payload["tool_response"] = _swapped(payload["tool_response"], holder[last], value)
        holder[last] = value
    return payload


@lru_cache(maxsize=256)
def _recorded(facts: HostFacts, event: str, tool: str | None, variant: str | None, by_value: str) -> str:
    """As JSON."""
    if facts.events[event].about_a_tool:
        return json.dumps(_recorded_call(facts, event, tool or facts.default_tool, variant))
    choices = [variant, by_value, "", facts.default_recordings.get(event), *facts.variants(event)]
    names = (f"{event}.{choice}".rstrip(".") for choice in choices if choice is not None)
    return json.dumps(facts.recording(next(name for name in names if name in facts.recording_names)))


def _recorded_call(facts: HostFacts, event: str, tool: str, variant: str | None) -> Mapping[str, Any]:
    kind = "mcp" if facts.is_mcp_tool(tool) else tool
    names = [f"{event}.{kind}.{variant}", f"{event}.{kind}"]
    exact = next((name for name in names if name in facts.recording_names), None)
    own, others = facts.events[event], facts.variants(event)
    payload = {
        **facts.recording(
            exact or f"{event}.{facts.default_tool if facts.default_tool in others else others[0]}"
        )
    }
    payload[own.spelled("tool_name")] = own.tool_spelling.get(tool, tool)
    if not exact:
        known = facts.tools.get(tool, ToolFacts())
        before = f"{facts.event_for('PreToolUse')}.{kind}"
        payload[own.spelled("tool_input")] = (
            facts.recording(before)["tool_input"] if before in facts.recording_names else known.sample or {}
        )
        # Where every tool's response has one shape, that of another tool stands in.
        if "tool_response" in payload and (known.sample_response or not facts.has_uniform_responses):
            payload["tool_response"] = known.sample_response or {}
    if kind == "mcp" and "mcp_server" in facts.nested_fields:
        server = tool.split("__")[1]
        is_bundled = server.startswith("plugin_")
        name = server.replace("_", ":", 2) if is_bundled else server
        payload["mcp_server"] = {"name": name, "source": "plugin" if is_bundled else "user"}
    return payload


def _replaced(text: str, replacements: Mapping[str, str]) -> Any:
    for old, new in replacements.items():
        if old in text:
            text = text.replace(old, encode_basestring_ascii(new)[1:-1])
    return json.loads(text)


def _filled(value: Any, replacements: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, replacements) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, replacements) for item in value]
    if isinstance(value, str):
        value = value.replace(HOME, replacements.get(HOME, HOME))
        return value.replace(PROJECT, replacements.get(RECORDED_PROJECT, PROJECT))
    return value


def _swapped(response: Any, old: str, new: Any) -> Any:
    """A response repeats parts of the input, so it must follow a change to them."""
    if isinstance(response, dict):
        return {key: _swapped(item, old, new) for key, item in response.items()}
    return new if response == old else response


def sent_fields(facts: HostFacts, event: str, tool: str | None, parents: tuple[str, ...]) -> list[str] | None:
    """The keys that the object at `parents` can have. None where the host does not fix them."""
    if not parents:
        return [*facts.events[event].all_fields]
    if len(parents) > 1:
        return None
    known = facts.tools.get(tool or "")
    if known and parents == (facts.events[event].spelled("tool_input"),):
        return known.inputs
    if known and parents == ("tool_response",) and known.response is not None:
        after = _recorded_call(facts, facts.event_for("PostToolUse") or event, tool or "", None)
        return [*after["tool_response"], *known.response]
    nested = facts.events[event].nested_fields
    return list(nested[parents[0]]) if parents[0] in nested else None


def compact_json(value: Any) -> str:
    """One line, as `JSON.stringify` writes it."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False) + "\n"
