"""From a step's tool call to the calls that the scripted model makes."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.real.journal import Use
from hookproof.hosts.claude_code.real.options import OWN_COMMAND
from hookproof.hosts.command_hooks import payloads
from hookproof.hosts.command_hooks.matching import PATH_FIELDS
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.scenario import Event

_NEEDS_A_READ = ("Write", "Edit", "NotebookEdit")


def asked_payload(event: Event, places: WorldPaths) -> dict[str, Any]:
    """What the simulator would send."""
    folders = {payloads.RECORDED_PROJECT: str(places.project), payloads.PLUGIN: str(places.install)}
    return payloads.build_payload(FACTS, event, folders, str(places.cwd))


def uses_for(calls: Iterable[ToolCall], places: WorldPaths, variant: str | None = None) -> Iterator[Use]:
    for call in calls:
        name = "PostToolUseFailure" if call.fails else "PostToolUse"
        tool_input = asked_payload(Event("PreToolUse", call.tool, call.fields, variant), places)["tool_input"]
        after = asked_payload(Event(name, call.tool, call.fields, variant), places)
        if not isinstance(tool_input, dict):
            tool_input = {}
        given = {key.split(".")[1] for key in call.fields if key.startswith("tool_input.")}
        if given and call.tool.startswith("mcp__"):  # the recording's arguments are another tool's
            tool_input = {key: value for key, value in tool_input.items() if key in given}
        if call.tool == "Read" and call.fails and "tool_input.file_path" not in call.fields:
            tool_input = after["tool_input"]
        if call.tool == "Skill" and "tool_input.skill" not in call.fields:
            tool_input["skill"] = OWN_COMMAND
        path = next((tool_input[key] for key in PATH_FIELDS if key in tool_input), None)
        if call.tool in _NEEDS_A_READ and path and (call.tool != "Write" or os.path.exists(str(path))):
            # The host lets the model change only a file that it has read.
            text = str(tool_input.get("old_string", ""))
            yield Use("Read", {"file_path": path}, output=text, decision="allow")
        inner = [replace(each, probe=each.probe or call.probe) for each in call.inner]
        yield Use(call.tool, tool_input, call, _output(call, after), list(uses_for(inner, places)))


def _output(call: ToolCall, after: dict[str, Any]) -> str:
    if call.tool == "Agent":
        return call.report or str(call.fields.get("tool_input.prompt", "Subagent report."))
    response = after.get("tool_response")
    if call.tool == "Read":
        return str(call.fields.get("tool_response.file.content", ""))
    if call.fails:
        return str(after["error"]).removeprefix("Exit code 3\n")
    if isinstance(response, list):
        return "\n".join(str(block.get("text", "")) for block in response if isinstance(block, dict))
    return str(response.get("stdout", "")) if isinstance(response, dict) else str(response)
