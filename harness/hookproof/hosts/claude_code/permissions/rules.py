"""Which rule decides a call: the first that denies it, or else one that asks, or else one that allows."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from hookproof.hosts.claude_code.permissions import commands
from hookproof.hosts.claude_code.permissions.paths import is_protected, rule_for_path
from hookproof.hosts.claude_code.permissions.syntax import PATHS_UNDER, names_tool, parts_of
from hookproof.hosts.command_hooks.matching import PATH_FIELDS, wildcard_matches
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import UserPermissions
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.outcome import Decision, PermissionRule

Input = Mapping[str, Any]
_PATHS = (*PATH_FIELDS, "path")
_NOT_BY_NAME = (*_PATHS, "command", "url")  # `Tool(field:value)` tests any other field of the input


class Rules:
    def __init__(self, plugin: LoadedPlugin, permissions: UserPermissions, places: WorldPaths) -> None:
        given = [PermissionRule("block", permissions.deny_rule)] if permissions.deny_rule else []
        self._rules, self._places = [*given, *plugin.rules * permissions.follows_rules], places

    def _that(self, decision: Decision) -> list[PermissionRule]:
        return [rule for rule in self._rules if rule.decision == decision]

    def on_event(self, payload: Input, updated: Input | None) -> PermissionRule | None:
        """Rules judge the input as the hooks have left it."""
        event = payload.get("hook_event_name")
        if not self._rules or (event != "PreToolUse" and not (event == "PermissionRequest" and updated)):
            return None
        rule = self._deciding(payload["tool_name"], updated or payload["tool_input"])
        return rule if event == "PreToolUse" or (rule and rule.decision == "block") else None

    def _deciding(self, tool: str, tool_input: object) -> PermissionRule | None:
        given = tool_input if isinstance(tool_input, Mapping) else {}
        return (
            self.denying_at_once(tool, given)
            or _first(self._stopping(self._that("block"), tool, given))
            or _first(self._stopping(self._that("ask"), tool, given))
            or _first(self._allowing(self._that("allow"), tool, given))
        )

    def denying_at_once(self, tool: str, tool_input: object) -> PermissionRule | None:
        """The host refuses these calls before any hook runs."""
        rules = self._that("block")
        found: list[PermissionRule | None] = [rule for rule in rules if names_tool(rule, tool)]
        if tool in ("Read", "Edit", "Write") and isinstance(tool_input, Mapping):
            # Nor may the model change a file that it may not read.
            found += (rule for rule in rules if names_tool(rule, "Read"))
            found += (self._for_file(rules, under, tool_input) for under in (PATHS_UNDER[tool], "Read"))
        return _first(found)

    def _for_file(self, rules: Sequence[PermissionRule], under: str, given: Input) -> PermissionRule | None:
        path = self._path_in(given)
        return rule_for_path(rules, under, path, self._places) if path else None

    def _path_in(self, given: Input) -> str | None:
        paths = (os.path.join(self._places.cwd, str(given[key])) for key in _PATHS if key in given)
        return next(map(os.path.normpath, paths), None)

    def _stopping(
        self, rules: Sequence[PermissionRule], tool: str, given: Input
    ) -> Iterator[PermissionRule | None]:
        for rule in rules:
            name, pattern = parts_of(rule)
            if names_tool(rule, tool) or (name == tool and _has_field(pattern, given)):
                yield rule
            elif name == tool == "Bash":
                texts = commands.spellings(str(given.get("command", "")))
                yield rule if any(commands.matches(pattern, text) for text in texts) else None
            elif name == tool and (tool != "Agent" or rule.decision == "block"):
                yield rule if _names_subject(tool, pattern, given) else None
        if tool in PATHS_UNDER:
            yield self._for_file(rules, PATHS_UNDER[tool], given)
        if tool == "Bash" and (denying := [rule for rule in rules if rule.decision == "block"]):
            folders = str(self._places.cwd), str(self._places.home)
            for under, path in commands.files_of(str(given.get("command", "")), *folders):
                yield rule_for_path(denying, under, path, self._places)

    def _allowing(
        self, rules: Sequence[PermissionRule], tool: str, given: Input
    ) -> Iterator[PermissionRule | None]:
        path = os.path.relpath(self._path_in(given) or self._places.project, self._places.project)
        if PATHS_UNDER.get(tool) == "Edit" and is_protected(path):
            return
        own = [(rule, pattern) for rule in rules for name, pattern in [parts_of(rule)] if name == tool]
        yield from (rule for rule in rules if names_tool(rule, tool))
        yield from (rule for rule, pattern in own if _names_subject(tool, pattern, given))
        if tool in PATHS_UNDER:
            yield self._for_file(rules, PATHS_UNDER[tool], given)
        if tool == "Bash":
            command = str(given.get("command", ""))
            yield from (rule for rule, pattern in own if pattern == command.strip() and "*" not in pattern)
            parts = [
                (_first(rule for rule, pattern in own if commands.matches(pattern, part)), needs_one)
                for part, needs_one in commands.parts_to_allow(command) or ()
            ]
            if all(rule or not needs_one for rule, needs_one in parts):
                yield from (rule for rule, _ in parts)


def _first(rules: Iterable[PermissionRule | None]) -> PermissionRule | None:
    return next(filter(None, rules), None)


def _has_field(pattern: str, given: Input) -> bool:
    key, colon, wanted = pattern.partition(":")
    if not colon or key in _NOT_BY_NAME or key not in given:
        return False
    return wildcard_matches(wanted, given[key] if isinstance(given[key], str) else json.dumps(given[key]))


def _names_subject(tool: str, pattern: str, given: Input) -> bool:
    if tool == "Agent":
        return pattern == str(given.get("subagent_type", "general-purpose"))
    if tool == "Skill":
        skill = str(given.get("skill", ""))
        return pattern == skill or (pattern.endswith((":*", " *")) and skill.startswith(pattern[:-2]))
    if tool == "WebFetch" and pattern.startswith("domain:"):
        with suppress(ValueError):
            host = urlsplit(str(given.get("url", ""))).hostname or ""
            return wildcard_matches(pattern.removeprefix("domain:").lower(), host)
    return False
