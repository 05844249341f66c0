"""Recognise a Claude Code plugin, or a settings file with hooks, a status line or permission rules."""

import re
from collections.abc import Iterator
from pathlib import Path

from hookproof.hosts.claude_code.marketplace import entries_for
from hookproof.hosts.command_hooks.layout import HOOKS as HOOKS
from hookproof.hosts.command_hooks.layout import MANIFESTS, declared_hosts, mentions
from hookproof.model.results import Target

SURFACE = "claude-code"
MANIFEST = MANIFESTS[SURFACE]
SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_COMMANDS = re.compile(rb'"(hooks|statusLine)"\s*:')
_COMMANDS_OR_RULES = re.compile(_COMMANDS.pattern + rb'|"permissions"\s*:\s*\{[^{}]*"(allow|ask|deny)"')
_COMPONENTS = ("skills/*/SKILL.md", "commands/*.md", "agents/*.md")


def discover(path: str) -> Iterator[Target]:
    given = Path(path).resolve()
    if given.is_file():
        if given.as_posix().endswith((f"/{MANIFEST}", f"/{HOOKS}")):
            if _is_a_plugin(given.parents[1]):
                yield Target(path, given.parents[1], SURFACE)
        elif given.suffix == ".json" and not _is_anothers(given) and mentions(_COMMANDS_OR_RULES, given):
            yield Target(path, given.parents[1 if given.parent.name == ".claude" else 0], SURFACE, given)
        return
    if _is_a_plugin(given):
        yield Target(path, given, SURFACE)
        return
    root = given.parent if given.name == ".claude" else given
    candidates = [root / name for name in (*SETTINGS, "settings.json") if not _is_anothers(root / name)]
    # Most repositories have some rules, so these alone count only where the settings are named.
    sought = [_COMMANDS, *[_COMMANDS_OR_RULES] * (root != given)]
    if settings := next((file for keys in sought for file in candidates if mentions(keys, file)), None):
        yield Target(path, root, SURFACE, settings)
    elif any(next(given.glob(pattern), None) for pattern in _COMPONENTS):
        yield Target(path, given, SURFACE)


def is_surely_for_claude_code(target: Target) -> bool:
    """The host also loads a bare folder of skills, commands or agents. But so do other hosts."""
    return bool(target.entry) or _is_a_plugin(target.root)


def needs_no_naming(target: Target) -> bool:
    """Other hosts have a settings.json, or a hooks/hooks.json beside a manifest of their own."""
    if target.entry:
        return target.entry.parent.name == ".claude"
    others = (*target.root.glob(".*-plugin/plugin.json"), *declared_hosts(target.root))
    return (target.root / MANIFEST).exists() or not others or bool(entries_for(target.root))


def _is_anothers(file: Path) -> bool:
    return any(map(file.match, (".codex/*", ".gemini/*", ".github/hooks/*", *MANIFESTS.values())))


def _is_a_plugin(folder: Path) -> bool:
    """A marketplace's entry can stand in for a manifest."""
    return (
        (folder / MANIFEST).exists()
        or ((folder / HOOKS).exists() and set(declared_hosts(folder)) <= {"cursor"})
        or (folder.is_dir() and bool(entries_for(folder)))
    )
