"""Load a target as Copilot CLI would, and keep everything that it would refuse or ignore."""

import posixpath
from collections.abc import Iterator
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.common.schema import Violation
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.hooks_file import HooksReader
from hookproof.hosts.command_hooks.layout import HOOKS, MANIFESTS
from hookproof.hosts.command_hooks.loading import load_with, read_manifest
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.copilot.discover import LAYOUT, ROOT_MANIFEST
from hookproof.hosts.copilot.facts import FACTS
from hookproof.model.results import Target


class _Reader(HooksReader):
    def violations(self, event: str, groups: Any, at: Pointer) -> Iterator[Violation]:
        if by_schema := [*super().violations(event, groups, at)]:
            yield from by_schema
            return
        facts = self.facts.events[event]
        for index, group in enumerate(groups if isinstance(groups, list) else ()):
            if facts.about_a_tool and group.get("matcher") == "":
                yield Violation.at((*at, index, "matcher"), "must not be empty")
            if facts.role != "SessionStart" and any(
                h.get("type") == "prompt" for h in group.get("hooks", [group])
            ):
                yield Violation.at(
                    (*at, index), "has a `prompt` handler, which only a session's start may have"
                )


def load(target: Target, facts: HostFacts = FACTS) -> LoadedPlugin:
    return load_with(LAYOUT, target, facts, _load_plugin, _Reader.load, also_reads=".claude/settings.json")


def _load_plugin(plugin: LoadedPlugin) -> None:
    candidates = ROOT_MANIFEST, LAYOUT.manifest, MANIFESTS["claude-code"]
    if not (manifest := read_manifest(plugin, *candidates, must_parse=False)):
        return
    declared, place = manifest.value.get("hooks"), (manifest.file, manifest.line(["hooks"]))
    if isinstance(declared, dict) and "hooks" not in declared:
        _Reader(plugin, manifest).read(("hooks",), is_a_table=True)
        return
    if isinstance(declared, str) and plugin.ships(file := posixpath.normpath(declared)):
        _Reader.load(plugin, file)
        return
    usual = next(filter(plugin.ships, ("hooks.json", HOOKS)), None)
    if isinstance(declared, str):
        message = f"`hooks` names {declared}, which users do not get."
        plugin.complain("manifest", message, *place, "correct the path", harmless=bool(usual))
    elif declared:
        message = "`hooks` must be one path, or an object with a list for each event, so the host ignores it."
        names_the_usual = declared in ([usual], [f"./{usual}"])
        plugin.complain("manifest", message, *place, "name one file", harmless=names_the_usual)
    if usual and not isinstance(declared, dict):
        _Reader.load(plugin, usual)
