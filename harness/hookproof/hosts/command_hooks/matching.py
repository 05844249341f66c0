"""Which handlers an event selects: matchers and `if` rules."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.matchers import is_invalid
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.source.shell import command_script, commands

PATH_FIELDS = ("file_path", "notebook_path")
_A_PROGRAM = re.compile(r"[^\s*:]+[ :]?\*")  # with any arguments
_RULE = re.compile(r"([^()]+)(?:\((.*)\))?", re.DOTALL)


def parse_rule(facts: HostFacts, rule: str) -> tuple[str, str] | None:
    """The tool and the pattern of a permission rule. The pattern is empty where any call matches."""
    parsed = _RULE.fullmatch(rule)
    if parsed is None:
        return None
    return facts.tool_aliases.get(parsed[1], parsed[1]), "" if parsed[2] in (None, "*") else parsed[2]


def rule_matches(
    facts: HostFacts, rule: str, tool: str, tool_input: Mapping[str, Any], project: str, home: str
) -> bool:
    parsed = parse_rule(facts, rule)
    if parsed is None or parsed[0] != tool:
        return False
    if not (pattern := parsed[1]):
        return True
    if facts.role_of_tool(tool) == "Bash":
        return _command_matches(pattern, str(tool_input.get("command", "")))
    path = next((str(tool_input[key]) for key in PATH_FIELDS if key in tool_input), None)
    return path is not None and _path_matches(pattern, PurePosixPath(path), project, home)


def _command_matches(pattern: str, command: str) -> bool:
    script = command_script(command)
    if script.nodes("ERROR") or (script.nodes("command_substitution") and not _A_PROGRAM.fullmatch(pattern)):
        return True  # the host cannot tell what such a command runs, and lets the hook see it
    is_prefix = pattern.endswith((":*", " *"))
    regex = re.compile(_starred(pattern[:-2]) + "( .*)?" if is_prefix else _starred(pattern), re.DOTALL)
    return any(regex.fullmatch(" ".join(word.text for word in simple.words)) for simple in commands(script))


def wildcard_matches(pattern: str, text: str) -> bool:
    """Only * is special."""
    return bool(re.fullmatch(_starred(pattern), text, re.DOTALL))


def _starred(pattern: str) -> str:
    first, *rest = map(re.escape, pattern.split("*"))
    # Each middle part is taken where it first fits, so that many stars cost no backtracking.
    return "".join([first, *(f"(?>.*?{part})" for part in rest[:-1]), *(f".*{part}" for part in rest[-1:])])


def _path_matches(pattern: str, path: PurePosixPath, project: str, home: str) -> bool:
    from pathspec import GitIgnoreSpec

    base = "/" if pattern.startswith("//") else home if pattern.startswith("~/") else project
    pattern = re.sub(r"\*{3,}", "**", pattern)  # which means the same, and would backtrack
    try:
        spec = GitIgnoreSpec.from_lines([re.sub(r"^(/(?=/)|~(?=/)|\./)", "", pattern)])
        return spec.match_file(path.relative_to(base))
    except (ValueError, re.error):
        return False


def why_not_selected(handler: Hook, payload: Mapping[str, Any], project: str, home: str) -> str | None:
    facts = handler.facts
    sent = facts.tool_in(payload) if facts.about_a_tool else payload.get(facts.matches or "", "")
    if facts.matches and not handler.matches(value := str(sent)):
        if is_invalid(handler.matcher, facts.matcher_kind):
            return f"its matcher `{handler.matcher}` is not a valid regular expression"
        return f"its matcher `{handler.matcher}` does not match the {facts.matches} `{value}`"
    if handler.condition:
        if not facts.about_a_tool:
            return f"it has an `if`, and {handler.event} has no tool call to test"
        tool_input = payload["tool_input"] if isinstance(payload["tool_input"], dict) else {}
        if not rule_matches(
            handler.host_facts, handler.condition, payload["tool_name"], tool_input, project, home
        ):
            return f"its `if` rule `{handler.condition}` does not match this call"
    if handler.origin == "skill" and facts.about_a_tool and "agent_id" in payload:
        return "a skill's hooks do not reach into a subagent"
    return why_never_called(handler)


def why_never_called(handler: Hook) -> str | None:
    if handler.type in handler.facts.refused_types:
        return f"the host does not run `{handler.type}` handlers on {handler.event}"
    if handler.origin in ("skill", "agent") and handler.role in ("SessionStart", "SessionEnd", "Setup"):
        return f"hooks in frontmatter are not in force at {handler.event}"
    return None


def without_repeats(handlers: Sequence[Hook]) -> list[Hook]:
    """Identical commands run once, unless their `if` rules differ."""
    if handlers and handlers[0].host_facts.launch.runs_duplicates:
        return list(handlers)
    unique: dict[tuple[object, ...], Hook] = {}
    for handler in handlers:
        sent = repr(handler.spec.get("input")) if handler.type == "mcp_tool" else None
        unique.setdefault((handler.type, handler.command, sent, handler.condition, handler.root), handler)
    return list(unique.values())
