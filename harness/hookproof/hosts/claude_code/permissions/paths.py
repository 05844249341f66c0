"""The paths in `Read` and `Edit` rules. They are like the lines of a .gitignore, and ignore case."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from hookproof.hosts.claude_code.permissions.syntax import parts_of
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.outcome import PermissionRule

_PROTECTED = {".git", ".claude"}  # no rule spares the user the prompt for a change in these


def rule_for_path(
    rules: Iterable[PermissionRule], under: str, path: str, places: WorldPaths
) -> PermissionRule | None:
    """`rules` have one decision. A later one that starts with ! takes an earlier one back."""
    found = None
    for rule in rules:
        tool, pattern = parts_of(rule)
        if tool == under and pattern and _covers(rule, pattern.removeprefix("!"), path, places):
            found = None if pattern.startswith("!") else rule
    return found


def is_protected(path: str) -> bool:
    return not _PROTECTED.isdisjoint(PurePosixPath(path).parts)


def _covers(rule: PermissionRule, pattern: str, path: str, places: WorldPaths) -> bool:
    from pathspec import GitIgnoreSpec

    base = "/" if pattern.startswith("//") else places.home if pattern.startswith("~/") else places.project
    if re.match("/(?!/)", pattern) and places.install == places.home:
        base = places.home / ".claude"  # in a user's own settings
    line = re.sub(r"\*{3,}", "**", re.sub(r"^(/(?=/)|~(?=/)|\./)", "", pattern))
    if line.endswith("/**") and line != "/**":
        # So the folder itself is covered too and, unless the rule allows, one of that name at any depth.
        line = "/" * (rule.decision == "allow" and not line.startswith("/")) + line.removesuffix("/**")
    with suppress(ValueError, re.error):
        inside = PurePosixPath(path).relative_to(base)
        return GitIgnoreSpec.from_lines([line.lower()]).match_file(str(inside).lower())
    return False
