"""An author's step as one of the session's, held to what the host really sends."""

import json
from collections.abc import Iterable
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks import scenario as session
from hookproof.hosts.command_hooks.fire import parse_event
from hookproof.hosts.command_hooks.scenario import Clear, Compaction, Event, ToolCall, Turn
from hookproof.scenarios.player import at_line, flattened
from hookproof.scenarios.validation import hint
from hookproof.scenarios.written import WrittenScenario, WrittenStep
from hookproof.scenarios.yaml_file import as_text

_SESSION: dict[str, session.Step] = {
    "start": Event("SessionStart", variant="startup"),
    "resume": Event("SessionStart", variant="resume"),
    "compact": Compaction(),
    "clear": Clear(),
    "end": Event("SessionEnd"),
}


def host_step(script: WrittenScenario, step: WrittenStep) -> session.Step | None:
    """None for a step in which the host does nothing."""
    match step.kind:
        case "event":
            return _event(script, step)
        case "tool":
            return _tool_call(script, step)
        case "prompt":
            return Turn(step.subject, reply=step.spec.get("reply", Turn.reply))
        case "session":
            return _SESSION[step.subject]
        case "list" if step.subject != "skills":
            raise script.refusal(step.at, f"{HOST} lists `skills`; only an MCP server lists `tools`")
    return None


def _event(script: WrittenScenario, step: WrittenStep) -> Event:
    name, recording = step.subject, step.spec.get("recording")
    fields = list(
        flattened(step.fields, (*step.at, "with"), ("tool_input", "tool_response", *FACTS.nested_fields))
    )
    given = {key: value for key, value, _ in fields}
    tool = step.spec.get("tool")
    if name in FACTS.events and FACTS.events[name].about_a_tool:
        tool = as_text(
            given.get("tool_name", tool or ("Write" if "tool_input.file_path" in given else "Bash"))
        )
    with at_line(script, (*step.at, "event")):
        tool = parse_event(FACTS, name, tool, recording, (), ()).tool
    return Event(name, tool, _typed(script, name, tool, recording, fields), recording)


def _tool_call(script: WrittenScenario, step: WrittenStep) -> ToolCall:
    with at_line(script, (*step.at, "tool")):
        tool = parse_event(FACTS, "PreToolUse", step.subject, None, (), ()).tool or ""
    arguments = [(f"tool_input.{key}", value, (*step.at, "with", key)) for key, value in step.fields.items()]
    fields = _typed(script, "PreToolUse", tool, None, arguments)
    if "result" in step.spec:
        text = as_text(step.spec["result"])
        if step.spec.get("fails") or not (tool == "Bash" or tool.startswith("mcp__")):
            event = "PostToolUseFailure" if step.spec.get("fails") else "PostToolUse"
            advice = (
                f"`result` is for Bash and MCP tools that succeed; use `event: {event}` and set its fields"
            )
            raise script.refusal((*step.at, "result"), advice)
        fields |= (
            {"tool_response.stdout": text}
            if tool == "Bash"
            else {"tool_response": [{"type": "text", "text": text}]}
        )
    return ToolCall(tool, fields, step.spec.get("fails", False))


def _typed(
    script: WrittenScenario,
    event: str,
    tool: str | None,
    recording: str | None,
    fields: Iterable[tuple[str, Any, Pointer]],
) -> dict[str, Any]:
    """A number is text where the host sends text."""
    typed = {}
    for key, value, at in fields:
        text = json.dumps(value) if isinstance(value, dict | list | None) else as_text(value)
        with at_line(script, at):
            read = parse_event(FACTS, event, tool, recording, [f"{key}={text}"], ()).fields
        values = FACTS.events[event].values if key == FACTS.events[event].matches else ()
        if values and value not in values:
            raise script.refusal(at, f"{HOST} never sends {text!r} as `{key}` ({hint(text, values)})")
        if key in read:
            typed[key] = value if isinstance(value, str | dict | list | None) else read[key]
        elif key != "tool_name":
            raise script.refusal(at, f"{HOST} never sends `{key}`")
    return typed
