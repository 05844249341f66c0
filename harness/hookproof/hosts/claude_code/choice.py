"""The simulated host, or the real one."""

from hookproof.engine.lab import REAL, Lab
from hookproof.hosts.claude_code.host import Host
from hookproof.hosts.claude_code.plugin import LoadedPlugin


def open_host(plugin: LoadedPlugin, lab: Lab) -> Host:
    """The host that the run asked for."""
    if lab.host == REAL:
        from hookproof.hosts.claude_code.real.host import RealHost

        return RealHost(plugin, lab)
    return Host(plugin, lab)
