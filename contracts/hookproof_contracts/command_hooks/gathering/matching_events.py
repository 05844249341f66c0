"""Find an event that selects a given handler."""

import re
from collections.abc import Iterator
from typing import Any

from hookproof.common.words import closest
from hookproof.hosts.command_hooks.fire import rerun_command_for
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.matchers import listed_names
from hookproof.hosts.command_hooks.matching import parse_rule
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.model.scenario import Event
from hookproof.source.patterns import examples

NEEDS_A_WORKTREE = "WorktreeRemove"
_TOOL_ENDING = re.compile(r"""(?<=["'*])__[a-zA-Z](?:[\w-]*[a-zA-Z\d])?(?=["'|) ])""")


def mcp_prefix(plugin: LoadedPlugin, server: str) -> str:
    return "mcp__plugin_" + re.sub(r"[^\w-]", "_", f"{plugin.name}_{server}") + "__"


def spelled_values(matcher: str) -> list[str]:
    """The values that a matcher spells out."""
    names = listed_names(matcher)
    return names if names is not None else [text.replace(" ", "x") for text in examples(matcher)]


def misnamed_tools(handler: Hook) -> list[str]:
    """Built-in tools that a matcher nearly names, where such a name could also end an MCP tool's."""
    host = handler.host_facts
    if not handler.facts.about_a_tool or "mcp" in handler.matcher or "}_{" not in host.mcp_name:
        return []
    near = (closest(name, host.tools) for name in re.findall(r"\w+", handler.matcher))
    return list(dict.fromkeys(tool for tool in near if tool and not handler.matches(tool)))


def selected_values(handler: Hook, plugin: LoadedPlugin) -> list[str]:
    """Values that the host can send in the matched field, and that the matcher accepts."""
    facts, spelled = handler.facts, spelled_values(handler.matcher)
    if facts.about_a_tool:
        # Any server may exist on a user's machine, so each name of the right form counts.
        start, between, _ = plugin.facts.mcp_name.format(server="\0", tool="\0").split("\0")
        endings = ("", "tool", f"{between}tool", f"server{between}tool")
        starts = ("", f"{start}server{between}")
        forms = (f"{first}{text}{end}" for text in spelled for first in starts for end in endings)
        is_a_regex = listed_names(handler.matcher) is None or not facts.matcher_kind.startswith("names")
        may_name_a_part = between[0] in handler.matcher and is_a_regex and not misnamed_tools(handler)
        is_for_mcp = "mcp" in handler.matcher or may_name_a_part
        of_servers = (
            form for form in forms if re.fullmatch(r"[\w-]+", form) and plugin.facts.is_mcp_tool(form)
        )
        possible = [
            *plugin.facts.tool_names,
            *(of_servers if is_for_mcp else ()),
            *filter(None, [plugin.facts.sample_mcp_tool]),
        ]
    elif facts.values:
        possible = list(facts.values)
    else:
        own = {"agent_type": [*plugin.facts.built_in_agents, *plugin.agents], "command_name": plugin.commands}
        possible = [*own.get(facts.matches or "", ()), *facts.known_values, *spelled]
    return [value for value in dict.fromkeys(possible) if handler.matches(value)]


def tools_by_ending(handler: Hook, host: HookHost) -> Iterator[str]:
    """The tools of the matcher's servers that the code tells apart, as by `name.endswith("__fetch")`."""
    if handler.facts.about_a_tool and "mcp__" in handler.matcher:
        code = " ".join(script.code for script in host.scripts[handler])
        servers = (tool.rpartition("__")[0] for tool in selected_values(handler, host.plugin))
        server = next((name for name in servers if name.startswith("mcp__")), None)
        names = (f"{server}{ending}" for ending in _TOOL_ENDING.findall(code) if server)
        yield from filter(handler.matches, names)


def witnesses(handler: Hook, plugin: LoadedPlugin) -> Iterator[Event]:
    """One event for each value that the matcher names, or one in all where it takes any."""
    facts = handler.facts
    if not plugin.facts.is_recorded(handler.event) or handler.role == NEEDS_A_WORKTREE:
        return
    if not facts.matches or (handler.matcher in ("", "*") and not handler.condition):
        yield Event(handler.event)
        # A session gives a hook its other payloads, and nothing else would give them to such a command.
        variants = [] if facts.is_a_hook else plugin.facts.variants(handler.event)
        yield from (Event(handler.event, variant=variant) for variant in variants)
        return
    values = selected_values(handler, plugin)
    named = [value for value in values if value in handler.matcher] or values[:1]
    if not facts.about_a_tool:
        yield from (Event(handler.event, None, {facts.matches: value}) for value in named)
    elif not handler.condition:
        yield from (Event(handler.event, tool) for tool in named)
    elif rule := parse_rule(plugin.facts, handler.condition):
        yield Event(handler.event, rule[0], _input_matching(*rule))


def command_that_fires(handler: Hook, plugin: LoadedPlugin) -> str | None:
    event = next(witnesses(handler, plugin), None)
    return rerun_command_for(plugin.target, event) if event else None


def _input_matching(tool: str, pattern: str) -> dict[str, Any]:
    if not pattern:
        return {}
    if tool == "Bash":
        return {"tool_input.command": re.sub(r"[: ]\*$", " sample", pattern).replace("*", "sample")}
    path = re.sub(r"\*+", "sample", re.sub(r"^(~?/+|\./)", "", pattern))
    return {"tool_input.notebook_path" if tool == "NotebookEdit" else "tool_input.file_path": path}
