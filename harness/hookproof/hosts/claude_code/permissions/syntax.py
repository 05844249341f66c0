"""Which tool a rule is about, and why the host would make nothing of it."""

from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks.matching import parse_rule, wildcard_matches
from hookproof.model.outcome import PermissionRule

# For each file tool, the tool in whose name rules give its paths.
PATHS_UNDER = {
    **dict.fromkeys(("Edit", "Write", "NotebookEdit", "MultiEdit"), "Edit"),
    **dict.fromkeys(("Read", "Glob", "Grep"), "Read"),
}


def parts_of(rule: PermissionRule) -> tuple[str, str]:
    """The tool and the pattern. Both are empty for a rule that the host drops."""
    tool, pattern = parse_rule(FACTS, rule.text) or ("", "")
    is_dropped = rule.text.endswith("()") or (tool.startswith("mcp__") and pattern)
    return ("", "") if is_dropped else (tool, pattern.replace("\\(", "(").replace("\\)", ")"))


def names_tool(rule: PermissionRule, tool: str) -> bool:
    """Whether it covers every call of the tool."""
    name, pattern = parts_of(rule)
    server, _, own_name = name.removeprefix("mcp__").partition("__")
    is_of_one_server = name.startswith("mcp__") and "*" not in server
    if pattern or (rule.decision == "allow" and "*" in name and not is_of_one_server):
        return False
    return wildcard_matches(f"{name}__*" if is_of_one_server and not own_name else name, tool)


def why_inert(rule: PermissionRule) -> tuple[str, str] | None:
    """The cause and the fix."""
    tool, pattern = parts_of(rule)
    if not tool:
        return "it is malformed", "write `Tool` or `Tool(pattern)`; an MCP tool takes no pattern"
    if meant := next(
        (name for name in FACTS.tool_names if name != tool and name.lower() == tool.lower()), None
    ):
        return "tool names are exact", f"write `{meant}`"
    if pattern and ":" not in pattern and (under := PATHS_UNDER.get(tool, tool)) != tool:
        return f"the host looks for such paths only in `{under}` rules", f"write `{under}({pattern})`"
    if tool == "WebFetch" and "://" in pattern:
        return "it takes a domain, and no URL", "write `WebFetch(domain:HOST)`"
    return None
