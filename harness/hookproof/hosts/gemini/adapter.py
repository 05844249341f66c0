"""Gemini CLI, for the contracts and commands that all hosts of command hooks share."""

from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.command_hooks.adapter import Adapter
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.gemini.facts import FACTS
from hookproof.hosts.gemini.host import SimulatedGemini
from hookproof.hosts.gemini.loading import load


def _open_host(plugin: LoadedPlugin, lab: Lab) -> HookHost:
    if lab.host == REAL:
        from hookproof.hosts.gemini.driver import RealGemini

        return RealGemini(plugin, lab)
    return SimulatedGemini(plugin, lab)


ADAPTER = Adapter(FACTS, load, _open_host, runs_contracts_for_real=False)
