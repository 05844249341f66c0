"""Fire one event by hand, and write the command line that repeats a run."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from shlex import join
from typing import Any

from hookproof.common.words import suggestion
from hookproof.engine.registry import hosts_of_command_hooks
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.payloads import build_payload, sent_fields
from hookproof.hosts.command_hooks.scenario import Padded
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.model.scenario import Event

LONGEST_PADDING = 64 * 1024 * 1024
_WRITTEN_AS_JSON = ("tool_response", "custom_instructions")  # text in some payloads, and not in others


def parse_event(
    facts: HostFacts,
    name: str,
    tool: str | None,
    variant: str | None,
    settings: Sequence[str],
    pads: Sequence[str],
) -> Event:
    if name not in facts.events:
        raise UsageError(f"{facts.title} has no event `{name}`{suggestion(name, facts.events)}")
    if not facts.is_recorded(name):
        raise UsageError(f"{name} was never recorded from {facts.title}, so it cannot be fired")
    if tool and not facts.events[name].about_a_tool:
        raise UsageError(f"{name} is not about a tool call, so --tool does not apply")
    if variant and variant not in (known := [v.rpartition(".")[2] for v in facts.variants(name)]):
        raise UsageError(
            f"{name} has no recording named `{variant}`; there are: {', '.join(sorted(set(known)))}"
        )
    usual = facts.events[name].usual
    pairs = {usual(key): value for key, value in map(_split, settings)}
    if facts.events[name].about_a_tool:
        tool = pairs.pop("tool_name", tool or tool_for(facts, pairs))
        tool = facts.tool_aliases.get(tool) or facts.tool_for(tool) or tool
        if tool not in facts.tool_names and not facts.is_mcp_tool(tool):
            raise UsageError(f"{facts.title} has no tool `{tool}`{suggestion(tool, facts.tool_names)}")
    recorded = build_payload(facts, Event(name, tool, variant=variant), {}, "")
    fields = {key: _typed(facts, name, tool, recorded, key, text) for key, text in pairs.items()}
    for key, length in ((usual(key), length) for key, length in map(_split, pads)):
        if not (isinstance(fields.get(key), str) and fields[key]) or not re.fullmatch(r"[0-9]{1,9}", length):
            raise UsageError(f"--pad {key}={length} needs a length, and a text to repeat: --set {key}=TEXT")
        fields[key] = Padded(fields[key], min(int(length), LONGEST_PADDING))
    return Event(name, tool, fields, variant)


def _split(setting: str) -> tuple[str, str]:
    key, equals, value = setting.partition("=")
    if not equals or not key:
        raise UsageError(f"expected KEY=VALUE, not {setting!r}")
    return key, value


def tool_for(facts: HostFacts, fields: Iterable[str]) -> str:
    names_a_file = "tool_input.file_path" in map(facts.shared_field, fields)
    return (facts.tool_for("Write") if names_a_file else None) or facts.default_tool


def _typed(facts: HostFacts, event: str, tool: str | None, recorded: Any, key: str, text: str) -> Any:
    """Text stays text where the host sends text. Anything else is read as JSON, if it is JSON."""
    if tool in facts.tools and key in (f"tool_input.{name}" for name in facts.tools[tool].made_from):
        return text
    path = tuple(facts.events[event].spelled(key).split("."))
    for depth, name in enumerate(path):
        known = sent_fields(facts, event, tool, path[:depth])
        if known is not None and name not in known:
            nested = [
                f"tool_input.{field}" for field in sent_fields(facts, event, tool, ("tool_input",)) or ()
            ]
            hint = (
                f" (did you mean `tool_input.{key}`?)"
                if f"tool_input.{key}" in nested
                else suggestion(name, known)
            )
            raise UsageError(
                f"{facts.title} never sends `{key}` on {event}{f' for {tool}' if tool else ''}{hint}"
            )
        recorded = recorded.get(name) if isinstance(recorded, dict) else None
    if not isinstance(recorded, str) or (key in _WRITTEN_AS_JSON and text == "null"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text


def rerun_command_for(target: Target, event: Event, *options: str) -> str:
    """A folder may hold a plugin for several hosts, and `fire` prefers the first."""
    host = [] if target.surface in hosts_of_command_hooks()[:1] else ["--for", target.surface]
    return join(["hookproof", "fire", target.path, event.name, *host, *_event_options(event), *options])


def rerun_command(target: Target, run: HookRun) -> str:
    options = run.scenario.world.arguments
    if run.sent("transcript_path") and not run.had_transcript and run.handler.role != "SessionStart":
        options.append("--first-turn")
    return rerun_command_for(target, run.event, *options)


def _event_options(event: Event) -> Iterator[str]:
    if event.tool:
        yield from ("--tool", event.tool)
    if event.variant and event.variant != "startup":
        yield from ("--recording", event.variant)
    for key, value in event.fields.items():
        if isinstance(value, Padded):
            yield from ("--set", f"{key}={value.text}", "--pad", f"{key}={value.length}")
        elif key != "tool_calls":  # it holds the paths of one scratch folder
            yield from ("--set", f"{key}={value if isinstance(value, str) else json.dumps(value)}")
