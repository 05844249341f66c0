"""The simulated host, or the real one."""

from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.opencode.host import OpenCodeHost
from hookproof.hosts.opencode.plugin import LoadedPlugin


def open_host(plugin: LoadedPlugin, lab: Lab) -> OpenCodeHost:
    """The host that the run asked for."""
    if lab.host == REAL:
        from hookproof.hosts.opencode.real.host import RealHost

        return RealHost(plugin, lab)
    return OpenCodeHost(plugin, lab)
