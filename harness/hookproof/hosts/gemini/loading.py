"""Load a target as Gemini CLI would, and keep everything that it would refuse or ignore."""

import re
from collections.abc import Mapping
from typing import Any

from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.hooks_file import HooksReader
from hookproof.hosts.command_hooks.layout import HOOKS
from hookproof.hosts.command_hooks.loading import load_with, read_manifest
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.gemini.discover import LAYOUT
from hookproof.hosts.gemini.facts import FACTS
from hookproof.model.results import Target


class _Reader(HooksReader):
    def spec_of(self, written: Mapping[str, Any]) -> dict[str, Any]:
        spec = super().spec_of(written)
        if self.plugin.scope == "plugin":  # at once, so that the command can be followed to its script
            spec["command"] = re.sub(r"\$\{(/|pathSeparator)\}", "/", spec["command"])
        return spec


def load(target: Target, facts: HostFacts = FACTS) -> LoadedPlugin:
    return load_with(LAYOUT, target, facts, _load_extension, _load_settings)


def _load_extension(plugin: LoadedPlugin) -> None:
    if not (manifest := read_manifest(plugin, LAYOUT.manifest)):
        return
    if plugin.ships(HOOKS):
        _Reader.load(plugin, HOOKS)
    if (declared := manifest.value.get("hooks")) and str(declared).removeprefix("./") != HOOKS:
        message = f"Gemini CLI ignores `hooks` in the manifest, and reads only {HOOKS}."
        place = manifest.file, manifest.line(["hooks"])
        fix = f"keep the hooks in {HOOKS} alone" if plugin.handlers else f"move the hooks to {HOOKS}"
        plugin.complain("ignored", message, *place, fix, harmless=bool(plugin.handlers))


def _load_settings(plugin: LoadedPlugin, file: str) -> None:
    document = read_object(plugin, "hooks", file, "none of its hooks load", comments_allowed=True)
    if document and "hooks" in document.value:
        _Reader(plugin, document).read()
