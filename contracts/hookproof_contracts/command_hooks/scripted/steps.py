"""An author's step as one of the session's, held to what the host really sends."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.hosts.command_hooks import scenario as session
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.fire import parse_event, tool_for
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import (
    Clear,
    Compaction,
    RunScript,
    SlashCommand,
    SwitchSession,
    ToolCall,
    Turn,
)
from hookproof.model.scenario import Event
from hookproof.scenarios.player import at_line, flattened
from hookproof.scenarios.validation import hint
from hookproof.scenarios.written import MAIN, SCRIPT_LIMIT, WrittenScenario, WrittenStep
from hookproof.scenarios.yaml_file import as_text
from hookproof_contracts.command_hooks.gathering.translation import for_host
from hookproof_contracts.command_hooks.scripted.own_names import own_input

_SESSION: dict[str, session.Step] = {
    "start": Event("SessionStart", variant="startup"),
    "resume": Event("SessionStart", variant="resume"),
    "compact": Compaction(),
    "clear": Clear(),
    "end": Event("SessionEnd"),
}
_COMMAND_FILE = re.compile(r"(~/|<project>/)?\.\w+/(?:commands/(.+)\.md|skills/([^/]+)/SKILL\.md)")


def host_steps(plugin: LoadedPlugin, script: WrittenScenario) -> Iterator[tuple[int, session.Step]]:
    """Each with the number of the author's step."""
    current = MAIN
    for number, step in enumerate(script.steps):
        if made := _host_step(plugin, script, step):
            if step.session != current:
                yield number, SwitchSession(current := step.session)
            yield number, made


def _host_step(plugin: LoadedPlugin, script: WrittenScenario, step: WrittenStep) -> session.Step | None:
    """None for a step in which the host does nothing."""
    facts = plugin.facts
    match step.kind:
        case "event":
            return _event(facts, script, step)
        case "tool":
            return _tool_call(facts, script, step)
        case "prompt":
            return Turn(step.subject, reply=step.spec.get("reply", Turn.reply))
        case "command":
            command = _slash_command(plugin, script, step)
            return Turn(step.subject, reply=step.spec.get("reply", Turn.reply), command=command)
        case "subagent":
            return _subagent(facts, script, step)
        case "run":
            return RunScript(_with_variables(plugin, step.subject), SCRIPT_LIMIT)
        case "session":
            for made in for_host(facts, [_SESSION[step.subject]]):
                return made
            raise script.refusal(step.at, f"{facts.title} has no event for a session's {step.subject}")
        case "list" if step.subject != "skills":
            raise script.refusal(step.at, f"{facts.title} lists `skills`; only an MCP server lists `tools`")
    return None


def _with_variables(plugin: LoadedPlugin, command: str) -> str:
    """The folders are not laid out yet, so each is named as the host's own placeholder for it."""
    own = plugin.facts.variables
    names = {"plugin": own.root, "data": own.data, "project": own.project, "tmp": "TMPDIR"}
    return re.sub(r"<(\w+)>", lambda m: f"${{{names[m[1]]}}}" if names.get(m[1]) else m[0], command)


def _slash_command(plugin: LoadedPlugin, script: WrittenScenario, step: WrittenStep) -> SlashCommand:
    """The plugin's own, or one that the world's files declare."""
    scopes: dict[str, str] = dict.fromkeys(plugin.commands, plugin.scope)
    for found in filter(None, map(_COMMAND_FILE.fullmatch, script.world.get("files", ()))):
        scopes[(found[2] or found[3]).replace("/", ":")] = "user" if found[1] == "~/" else "project"
    name, arguments = step.slash_command
    if name not in scopes:
        advice = hint(f"{plugin.name}:{name}" if f"{plugin.name}:{name}" in scopes else name, scopes)
        message = f"there is no command `{name}` ({advice}); to send it as plain text, use `prompt`"
        raise script.refusal((*step.at, "command"), message)
    return SlashCommand(name, arguments, scopes[name])


def _subagent(facts: HostFacts, script: WrittenScenario, step: WrittenStep) -> ToolCall:
    if not (tool := facts.tool_for("Agent")):
        raise script.refusal((*step.at, "subagent"), f"{facts.title} has no subagents")
    arguments = own_input(facts, "Agent", {"subagent_type": step.subject, "prompt": step.task})
    call = _tool_call(facts, script, WrittenStep("tool", {"tool": tool, "with": arguments}, step.at))
    inner = [_tool_call(facts, script, each) for each in step.calls]
    return replace(call, inner=inner, report=step.spec.get("reply", Turn.reply))


def _event(facts: HostFacts, script: WrittenScenario, step: WrittenStep) -> Event:
    name, recording = step.subject, step.spec.get("recording")
    nested = facts.events[name].nested_fields if name in facts.events else {}
    fields = list(flattened(step.fields, (*step.at, "with"), ("tool_input", "tool_response", *nested)))
    given = {key: value for key, value, _ in fields}
    tool = step.spec.get("tool")
    if name in facts.events and facts.events[name].about_a_tool:
        tool = as_text(given.get("tool_name", tool or tool_for(facts, given)))
    with at_line(script, (*step.at, "event")):
        tool = parse_event(facts, name, tool, recording, (), ()).tool
    return Event(name, tool, _typed(facts, script, name, tool, recording, fields), recording)


def _tool_call(facts: HostFacts, script: WrittenScenario, step: WrittenStep) -> ToolCall:
    before = facts.event_for("PreToolUse") or "PreToolUse"
    with at_line(script, (*step.at, "tool")):
        tool = parse_event(facts, before, step.subject, None, (), ()).tool or ""
    arguments = [(f"tool_input.{key}", value, (*step.at, "with", key)) for key, value in step.fields.items()]
    fields = _typed(facts, script, before, tool, None, arguments)
    if "result" in step.spec:
        text = as_text(step.spec["result"])
        if step.spec.get("fails") or not (tool == facts.tool_for("Bash") or facts.is_mcp_tool(tool)):
            event = "PostToolUseFailure" if step.spec.get("fails") else "PostToolUse"
            advice = (
                f"`result` is for Bash and MCP tools that succeed; use `event: {event}` and set its fields"
            )
            raise script.refusal((*step.at, "result"), advice)
        fields |= facts.result_fields(tool, text)
    return ToolCall(tool, fields, step.spec.get("fails", False))


def _typed(
    facts: HostFacts,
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
            read = parse_event(facts, event, tool, recording, [f"{key}={text}"], ()).fields
        values = facts.events[event].values if key == facts.events[event].matches else ()
        if values and value not in values:
            raise script.refusal(at, f"{facts.title} never sends {text!r} as `{key}` ({hint(text, values)})")
        if key in read:
            typed[key] = value if isinstance(value, str | dict | list | None) else read[key]
        elif key != "tool_name":
            raise script.refusal(at, f"{facts.title} never sends `{key}`")
    return typed
