"""Load a target as Codex would, and keep everything that it would refuse or ignore."""

import posixpath
from collections.abc import Mapping
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.hosts.codex.discover import ACCEPTED_MANIFESTS, LAYOUT
from hookproof.hosts.codex.facts import FACTS
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.hooks_file import HooksReader
from hookproof.hosts.command_hooks.layout import HOOKS
from hookproof.hosts.command_hooks.loading import load_with, read_manifest
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import Target


class _Reader(HooksReader):
    def spec_of(self, written: Mapping[str, Any]) -> dict[str, Any]:
        spec = super().spec_of(written)
        return spec | {"timeout": 1} if spec.get("timeout") == 0 else spec


def load(target: Target, facts: HostFacts = FACTS) -> LoadedPlugin:
    return load_with(LAYOUT, target, facts, _load_plugin, _Reader.load)


def _load_plugin(plugin: LoadedPlugin) -> None:
    if not (manifest := read_manifest(plugin, *ACCEPTED_MANIFESTS)):
        return
    declared = manifest.value.get("hooks")
    items = declared if isinstance(declared, list) else [declared]
    pointers = [("hooks", n) for n in range(len(items))] if isinstance(declared, list) else [("hooks",)]
    counts = [_load_declared(plugin, manifest, at, item) for at, item in zip(pointers, items, strict=True)]
    if not any(counts) and plugin.ships(HOOKS):
        _Reader.load(plugin, HOOKS)


def _load_declared(plugin: LoadedPlugin, manifest: Document, at: Pointer, item: Any) -> bool:
    """True where it takes the place of the usual file."""

    def complain(message: str, fix: str, *, harmless: bool = False) -> None:
        plugin.complain("manifest", message, manifest.file, manifest.line(at), fix, harmless=harmless)

    if isinstance(item, dict) and item.keys() & plugin.facts.events:
        complain(
            "Codex loads no events that stand right under `hooks`, and says nothing.",
            'wrap them in a second {"hooks": { }}',
        )
        return False
    if isinstance(item, dict):
        _Reader(plugin, manifest).read(at)
    elif not isinstance(item, str):
        return False
    elif not item.startswith("./"):
        message = f"`hooks` names {item} without ./, so Codex passes over it and looks for {HOOKS}."
        complain(message, f"write ./{item}", harmless=posixpath.normpath(item) == HOOKS)
        return False
    elif plugin.ships(file := posixpath.normpath(item)):
        _Reader.load(plugin, file)
    else:
        beside = posixpath.join(posixpath.dirname(manifest.file), file)
        fix = (
            f"write ./{beside}: paths start in the plugin's folder"
            if plugin.ships(beside)
            else "correct the path"
        )
        complain(f"`hooks` names {item}, which users do not get, so those hooks do not load.", fix)
    return True
