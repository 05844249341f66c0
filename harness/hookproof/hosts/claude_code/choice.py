"""The simulated host, or the real one."""

from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import LoadedPlugin


def open_host(plugin: LoadedPlugin, lab: Lab) -> HookHost:
    """The host that the run asked for."""
    if lab.host == REAL:
        from hookproof.hosts.claude_code.real.host import RealHost

        return RealHost(plugin, lab)
    return SimulatedHost(plugin, lab)
