"""Why no event can select a handler."""

import re

from hookproof import Finding
from hookproof.common.words import closest, only_near
from hookproof.hosts.command_hooks.matchers import USUAL, is_invalid, listed_names
from hookproof.hosts.command_hooks.matching import parse_rule, why_never_called
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.model.edit import Edits
from hookproof.model.results import Status
from hookproof_contracts.command_hooks.gathering.matching_events import (
    mcp_prefix,
    misnamed_tools,
    selected_values,
    spelled_values,
)

EVERYTHING = ("", "*", ".*")


def why_dead(handler: Hook, plugin: LoadedPlugin) -> Finding | None:
    """Also where only a part of its matcher selects nothing."""
    if reason := why_never_called(handler):
        where = " in hooks/hooks.json" if plugin.scope == "plugin" else ""
        return Finding(
            f"This handler never runs: {reason}.",
            handler.file,
            handler.line_of("type"),
            f"use a `command` handler{where}",
        )
    if found := _dead_matcher(handler, plugin):
        status: Status | None = (
            "warn" if _may_be_for_an_unknown_tool(handler) or is_only_for_others(handler, plugin) else None
        )
        edits = () if handler.is_for_others_too else _respelled(handler, plugin)
        return Finding(found[0], handler.file, handler.matcher_line, found[1], status=status, edits=edits)
    if found := _dead_condition(handler):
        return Finding(f"This handler never runs: {found[0]}.", handler.file, handler.line_of("if"), found[1])
    return None


def is_only_for_others(handler: Hook, plugin: LoadedPlugin) -> bool:
    """A host with events of its own cannot help reading the others' file, and skips this hook in it."""
    host = plugin.facts
    has_own_events = host.event_for("PreToolUse") != "PreToolUse"
    is_addressed = any(name in handler.command for name in (host.variables.root, host.variables.prefix))
    may_be = handler.is_for_others_too and has_own_events and not is_addressed
    is_shared_event = handler.role == handler.event and bool(handler.facts.matches)
    return may_be and is_shared_event and not selected_values(handler, plugin)


def _may_be_for_an_unknown_tool(handler: Hook) -> bool:
    """One that only another host has, or that this one has under a name that was never recorded."""
    host, facts = handler.host_facts, handler.facts
    is_open = facts.about_a_tool and (host.has_unlisted_tools or handler.is_for_others_too)
    is_wrong = (
        is_invalid(handler.matcher, facts.matcher_kind) or _own_names(handler) or "mcp__" in handler.matcher
    )
    return (is_open and not is_wrong) or bool(misnamed_tools(handler))


def _own_names(handler: Hook) -> list[str]:
    """What this host calls the tools that the matcher names in another way."""
    host = handler.host_facts
    names = re.findall(r"\w+", handler.matcher)
    tools = (
        host.tool_aliases.get(name) or host.tool_for(name) or closest(name, host.tools, 0.88)
        for name in names
    )
    return list(dict.fromkeys(handler.facts.tool_spelling.get(tool, tool) for tool in tools if tool))


def _respelled(handler: Hook, plugin: LoadedPlugin) -> Edits:
    """Each name in a list of names that is a slip for one other, or each star of a glob."""
    facts, host = handler.facts, plugin.facts
    known = [*host.tool_names] if facts.about_a_tool else [*facts.values, *facts.known_values]
    names = re.finditer(r"[\w-]+", handler.matcher) if re.fullmatch(r"[\w|, ()^$-]+", handler.matcher) else ()
    splices = [
        (*name.span(), meant)
        for name in names
        if name[0] not in host.retired_tools
        and (meant := only_near(name[0], known))
        and not handler.matches(meant)
    ]
    if re.fullmatch(r"\*\w[\w*|-]*", handler.matcher):
        splices = [(*stars.span(), ".*") for stars in re.finditer(r"\*+", handler.matcher)]
    return plugin.editor(handler.file).splice_value(handler.matcher_line, "matcher", handler.matcher, splices)


def why_doubtful(handler: Hook) -> Finding | None:
    """The host may send values that nobody has listed, so this only warns."""
    known = handler.facts.known_values
    if not known or any(map(handler.matches, known)):
        return None
    message = (
        f"The matcher `{handler.matcher}` selects no {handler.facts.matches} that "
        f"{handler.host_facts.title} is known to send."
    )
    near = next((value for value in known if handler.matcher.lower() in value), None)
    fix = f"write `{near}`" if near else f"use one of {', '.join(known[:8])}, joined with |"
    return Finding(message, handler.file, handler.matcher_line, fix, status="warn")


def _unknown_values(handler: Hook) -> list[str]:
    """A regular expression also matches a part of a value."""
    known, is_exact = handler.facts.known_values, listed_names(handler.matcher) is not None
    return [
        name
        for name in (spelled_values(handler.matcher) if known else ())
        if not any(name == value if is_exact else name in value for value in known)
    ]


def _dead_matcher(handler: Hook, plugin: LoadedPlugin) -> tuple[str, str] | None:
    matcher, facts, host = handler.matcher, handler.facts, plugin.facts
    if not facts.matches or (matcher in EVERYTHING and handler.matches("any")):
        return None
    names = listed_names(matcher)
    if facts.matcher_kind != USUAL and (found := _by_other_rules(handler, plugin)):
        return found
    if is_invalid(matcher, facts.matcher_kind):
        fix = "match tool names here, and file names in `if`" if "." in matcher else "correct it"
        return f"`{matcher}` is not a valid JavaScript regular expression, so it matches nothing.", fix
    if short := _unqualified(handler, plugin):
        return f"The host calls this `{short[1]}`, which `{short[0]}` does not match.", f"write `{short[1]}`"
    known = (
        [*host.tool_names]
        if facts.about_a_tool
        else [*facts.values] or [*host.built_in_agents, *plugin.agents]
    )
    for name in _unknown_values(handler):
        meant = closest(name.lower(), facts.known_values, 0.8)
        if meant and not handler.matches(meant):
            return f"`{name}` in the matcher selects nothing: names are exact.", f"write `{meant}`"
    if selected_values(handler, plugin):
        # One name of several may be dead. That matters where it is a slip, and its real twin is not listed.
        for name in spelled_values(matcher):
            meant = closest(name, known, 0.88) if name not in (*known, *host.retired_tools) else None
            if (
                meant
                and not handler.matches(meant)
                and (facts.about_a_tool or facts.values or name.lower() == meant.lower())
            ):
                return f"`{name}` in the matcher selects nothing: names are exact.", f"write `{meant}`"
        return None
    selects = f"selects no {facts.matches} that {host.title} sends"
    message = f"The matcher `{matcher}` {selects}, so the hook never runs."
    if host.launch.has_conditions and (rule := re.fullmatch(r"(\w+)\(.*\)", matcher)):
        return message, f'write "matcher": "{rule[1]}", and put "if": "{matcher}" in the handler'
    if matcher.startswith("mcp__"):
        return message, f"write `{matcher.rstrip('_')}__.*` for all the tools of a server"
    near = closest((names or [matcher])[0], known, 0.6)
    return message, f"write `{near}`" if near else f"use one of {', '.join(known[:8])}, joined with |"


def _by_other_rules(handler: Hook, plugin: LoadedPlugin) -> tuple[str, str] | None:
    """For a matcher that selects nothing, on a host whose matchers or tools are not Claude Code's."""
    matcher, facts, host = handler.matcher, handler.facts, plugin.facts
    if is_invalid(matcher, facts.matcher_kind):
        fix = "write `.*`, or leave the matcher out" if matcher == "*" else "correct it"
        return f"{host.title} does not take `{matcher}` for a regular expression, so it skips the hook.", fix
    if selected_values(handler, plugin):
        return None
    if facts.matcher_kind == "exact":
        message = f"A {handler.event} matcher is one exact {facts.matches}, so `{matcher}` never fires."
        return message, f"leave it out, or write one entry for each of {', '.join(facts.values)}"
    message = (
        f"The matcher `{matcher}` selects no {facts.matches} that {host.title} sends, so the hook never runs."
    )
    if "mcp__" in matcher and not host.is_mcp_tool("mcp__server__tool"):
        return message, f"an MCP tool is named `{host.mcp_name.format(server='SERVER', tool='TOOL')}` here"
    if meant := misnamed_tools(handler):
        message = f"The matcher `{matcher}` selects none of {host.title}'s own tools."
        return message, f"write `{'|'.join(meant)}`, or start it with `mcp_` if it is for a server's tool"
    if facts.about_a_tool and (own := _own_names(handler)):
        return message, f"write `{'|'.join(own)}`"
    return None


def _unqualified(handler: Hook, plugin: LoadedPlugin) -> tuple[str, str] | None:
    """A matcher that names a part of this plugin without the prefix that the host gives it."""
    matcher = handler.matcher
    if handler.facts.about_a_tool:
        for server in plugin.mcp_servers:
            prefix, bare = mcp_prefix(plugin, server.name), f"mcp__{server.name}__"
            for name in spelled_values(matcher):
                if f"{name}__".startswith(bare) and not handler.matches(
                    prefix + (name[len(bare) :] or "tool")
                ):
                    return matcher, f"{prefix}.*"
        return None
    own = {"agent_type": plugin.agents, "command_name": plugin.commands}.get(handler.facts.matches or "", ())
    for name in own:
        bare = name.rpartition(":")[2]
        if (
            bare not in plugin.facts.built_in_agents
            and handler.matches(bare)
            and not handler.matches(name)
            and bare in matcher
        ):
            return matcher, name
    return None


def _dead_condition(handler: Hook) -> tuple[str, str] | None:
    rule, host = handler.condition, handler.host_facts
    if not rule:
        return None
    if not handler.facts.about_a_tool:
        return f"`if` tests a tool call, and {handler.event} has none", "remove `if`, and test in the script"
    tool, pattern = parse_rule(host, rule) or ("", "")
    if not re.fullmatch(r"[^|, ]+", tool) or re.search(r"\)\s*(\|\|?|,|&&|or)?\s*[A-Z]\w+\(", pattern):
        return f"`{rule}` is not one permission rule", "write one rule, such as Bash(git *), for each handler"
    if tool not in host.tool_names and not re.fullmatch(r"mcp__[\w-]+?__[\w-]+", tool):
        near = closest(tool, host.tool_names, 0.6)
        return (
            f"`if` names `{tool}`, which is no tool",
            f"write `{near}`" if near else "name one tool exactly",
        )
    if not handler.matches(tool):
        return f"`if` wants {tool}, and the matcher `{handler.matcher}` excludes it", "make the two agree"
    if tool != "Bash" and re.search(r"\{.*,.*\}", pattern):
        return "a path in `if` takes no {a,b} list", "write a handler for each pattern"
    if pattern and tool == "Agent":
        return (
            "`if` does not test the type of a subagent",
            "match it on SubagentStart, or test it in the script",
        )
    return None
