"""Sessions in which each name and each free text that a Claude Code hook gets holds a private span."""

from collections.abc import Iterator
from typing import Any

from hookproof.engine.lab import REAL
from hookproof.hosts.command_hooks.payloads import build_payload
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookWorld, ToolCall, Turn
from hookproof.model.scenario import Event
from hookproof_contracts.services.hook_cases import EVERY_HOOK, START, HookCase, HookCases
from hookproof_contracts.services.planting import Planter

# The fields that a user, a model or a tool writes. The host fills the others with its own words and ids.
_FREE = (
    *("prompt", "session_title", "session_name", "command_args", "last_assistant_message", "delta"),
    *("custom_instructions", "compact_summary", "message", "title", "error_details"),
    *("task_subject", "task_description", "teammate_name", "team_name"),
)
_FREE_IF_RECORDED = (
    *("tool_input", "tool_response", "tool_calls", "content", "background_tasks"),
    *("file_path", "directory", "new_cwd", "worktree_path"),
)
_FREE_ON_A_TOOL = ("error", "reason")


def cases(evidence: HookCases[Any], planter: Planter) -> list[HookCase]:
    # The real host cannot be made to send most of these fields.
    events = () if evidence.lab.host == REAL else _events(evidence.plugin, planter)
    said = f"The deploy works with {planter.span('a turn in the transcript', near='transcript')}"
    turn = Turn(said, [ToolCall("Bash", {"tool_input.command": f"echo '{said}'"})], said, "a turn")
    return [
        HookCase("private spans in every field", [START, *events], history=[turn]),
        *(HookCase(name, EVERY_HOOK, world=HookWorld(**own)) for name, own in planter.worlds().items()),
    ]


def _events(plugin: LoadedPlugin, planter: Planter) -> Iterator[Event]:
    facts = plugin.facts
    handled = {handler.event for handler in plugin.handlers}
    for name in sorted(filter(facts.is_recorded, handled), key=lambda name: (name == "SessionEnd", name)):
        event = facts.events[name]
        tools = [*facts.tools, facts.sample_mcp_tool] if event.about_a_tool else [None]
        for tool in tools:
            title = f"{name} for {tool}" if tool else name
            recorded = build_payload(facts, Event(name, tool), {}, "")
            free = {key: recorded.get(key) or "A text" for key in _FREE if key in event.all_fields}
            free |= {
                key: recorded[key]
                for key in (*_FREE_IF_RECORDED, *(_FREE_ON_A_TOOL if tool else ()))
                if key in recorded
            }
            yield Event(name, tool, dict(_dotted(planter.everywhere(free, title))), probe=title)


def _dotted(fields: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        yield from _dotted(value, f"{above}{key}.") if isinstance(value, dict) else [(above + key, value)]
