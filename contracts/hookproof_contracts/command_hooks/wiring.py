"""Every handler is attached to something that can happen."""

import re
from collections.abc import Iterator
from dataclasses import replace

from hookproof import Finding
from hookproof.common.words import closest, excerpt
from hookproof.hosts.command_hooks.launch import why_not_simulated
from hookproof.hosts.command_hooks.matchers import compiled, listed_names
from hookproof.hosts.command_hooks.matching import parse_rule, why_never_called
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.matching_events import (
    NEEDS_A_WORKTREE,
    mcp_prefix,
    selected_values,
    spelled_values,
)
from hookproof_contracts.command_hooks.shared import contract, recorded

_SOURCE = recorded("Matchers and `if` rules", "never-fires")
_EVERYTHING = ("", "*", ".*")


@contract("wiring.never-fires", "Some event can select each handler.", source=_SOURCE)
def never_fires(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.handlers():
        at_matcher = Finding("", handler.file, handler.matcher_line)
        if reason := why_never_called(handler):
            fix = "use a `command` handler in hooks/hooks.json"
            yield Finding(f"This handler never runs: {reason}.", handler.file, handler.line, fix)
        elif found := _dead_matcher(handler, evidence.plugin):
            yield replace(at_matcher, message=found[0], fix=found[1])
        elif found := _dead_condition(handler):
            yield Finding(f"This handler never runs: {found[0]}.", handler.file, handler.line, found[1])
        elif handler.facts.needs_settings and handler.origin == "plugin":
            title = evidence.facts.title
            message = (
                f"{title} ran a plugin's {handler.event} hook only when a settings file declared one too."
            )
            yield replace(at_matcher, message=message, fix="tell users to add one", status="warn")


def _dead_matcher(handler: Hook, plugin: LoadedPlugin) -> tuple[str, str] | None:
    matcher, facts, host = handler.matcher, handler.facts, plugin.facts
    if not facts.matches or matcher in _EVERYTHING:
        return None
    names = listed_names(matcher)
    if names is None and compiled(matcher) is None:
        fix = "match tool names here, and file names in `if`" if "." in matcher else "correct it"
        return f"`{matcher}` is not a valid JavaScript regular expression, so it matches nothing.", fix
    if short := _unqualified(handler, plugin):
        return f"The host calls this `{short[1]}`, which `{short[0]}` does not match.", f"write `{short[1]}`"
    known = (
        [*host.tool_names]
        if facts.about_a_tool
        else [*facts.values] or [*host.built_in_agents, *plugin.agents]
    )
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
    if rule := re.fullmatch(r"(\w+)\(.*\)", matcher):
        return message, f'write "matcher": "{rule[1]}", and put "if": "{matcher}" in the handler'
    if matcher.startswith("mcp__"):
        return message, f"write `{matcher.rstrip('_')}__.*` for all the tools of a server"
    near = closest((names or [matcher])[0], known, 0.6)
    return message, f"write `{near}`" if near else f"use one of {', '.join(known[:8])}, joined with |"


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


@contract(
    "wiring.matcher-ignored",
    "No matcher stands on an event that ignores matchers.",
    source=_SOURCE,
    level="warn",
)
def matcher_ignored(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.handlers():
        if handler.facts.ignores_matcher and handler.matcher not in _EVERYTHING:
            message = f"{handler.event} ignores the matcher `{handler.matcher}`, so the hook runs every time."
            yield Finding(message, handler.file, handler.matcher_line, "remove it, and test in the script")


@contract(
    "wiring.not-run",
    "A handler that cannot be run offline is at least declared so that it can work.",
    source=recorded("Handler types", "never-fires"),
    prepare=HookEvidence.play_if_real,
)
def not_run(evidence: HookEvidence) -> Iterator[Finding]:
    for handler in evidence.handlers():
        reason = why_not_simulated(handler)
        if handler.type == "http":
            reason = "the service behind an `http` handler is not a part of the plugin, so it is not called"
        elif handler.role == NEEDS_A_WORKTREE:
            reason = "there is no worktree of the plugin's own making to remove"
        elif not evidence.facts.is_recorded(handler.event):
            reason = f"{handler.event} was never recorded from the real host, so it is not fired"
        if fault := _misdeclared(handler, evidence.plugin):
            yield Finding(fault[0], handler.file, handler.line, fault[1])
        elif reason:
            message = f"Not run: {reason} ({handler.event}: {excerpt(handler.command, 50)})."
            yield Finding(message, handler.file, handler.line, status="skip")
        else:
            yield from (
                Finding(gap, handler.file, handler.line, status="skip") for gap in evidence.gaps(handler)
            )


def _misdeclared(handler: Hook, plugin: LoadedPlugin) -> tuple[str, str] | None:
    spec = handler.spec
    if handler.type in ("prompt", "agent") and not spec["prompt"].strip():
        return "The handler's prompt is empty.", "say what the model should check"
    if handler.type == "mcp_tool" and any(server.name == spec["server"] for server in plugin.mcp_servers):
        name = f"plugin:{plugin.name}:{spec['server']}"
        return f"The host knows this plugin's server as `{name}`.", f"write `{name}`"
    if handler.type == "http":
        used = re.findall(r"\$\{?([A-Z_]\w*)", " ".join(spec.get("headers", {}).values()))
        if unlisted := [name for name in used if name not in spec.get("allowedEnvVars", ())]:
            return (
                f"The host sends ${unlisted[0]} in the header as empty text.",
                "list it in `allowedEnvVars`",
            )
    return None
