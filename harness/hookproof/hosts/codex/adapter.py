"""Codex, for the contracts and commands that all hosts of command hooks share."""

from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.codex.facts import FACTS
from hookproof.hosts.codex.host import SimulatedCodex
from hookproof.hosts.codex.loading import load
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin


def _open_host(plugin: LoadedPlugin, lab: Lab) -> HookHost:
    if lab.host == REAL:
        from hookproof.hosts.codex.driver import RealCodex

        return RealCodex(plugin, lab)
    return SimulatedCodex(plugin, lab)


ADAPTER = Adapter(FACTS, load, _open_host, runs_contracts_for_real=False)
