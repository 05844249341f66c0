"""Probe plugins, written for one experiment on one host."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hookproof.engine.lab import Lab
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.experiments.rows import Row, write_files
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.layout import HOOKS, MANIFESTS
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import Target


@dataclass(frozen=True)
class Bench:
    lab: Lab
    surface: str
    adapter: Adapter
    opener: Callable[[LoadedPlugin, Lab], HookHost] | None = None  # or else the host that the lab asks for

    @property
    def facts(self) -> HostFacts:
        return self.adapter.facts

    def pinned(self, name: str) -> list[Row]:
        return list(json.loads((self.facts.folder / "recordings" / f"{name}.json").read_bytes()))

    def load(self, files: Mapping[str, str], name: str = "probe") -> LoadedPlugin:
        root = write_files(self.lab.sandboxes.folder() / name, files)
        return self.adapter.load(Target(name, root, self.surface), self.facts)

    def host(self, hooks: Mapping[str, Any]) -> HookHost:
        manifest = '{"name": "probe", "version": "1.0.0"}'
        plugin = self.load({MANIFESTS[self.surface]: manifest, HOOKS: json.dumps({"hooks": hooks})})
        return (self.opener or self.adapter.open_host)(plugin, self.lab)
