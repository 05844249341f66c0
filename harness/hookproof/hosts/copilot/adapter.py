"""Copilot CLI, for the contracts and commands that all hosts of command hooks share."""

from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.copilot.facts import FACTS
from hookproof.hosts.copilot.host import SimulatedCopilot
from hookproof.hosts.copilot.loading import load


def _open_host(plugin: LoadedPlugin, lab: Lab) -> HookHost:
    if lab.host == REAL:
        from hookproof.hosts.copilot.driver import RealCopilot

        return RealCopilot(plugin, lab)
    return SimulatedCopilot(plugin, lab)


ADAPTER = Adapter(FACTS, load, _open_host, runs_contracts_for_real=False)
