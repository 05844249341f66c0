"""Codex, as the registry of hosts has it."""

from hookproof.engine.host_entry import HostCommands, HostEntry
from hookproof.hosts.codex.discover import LAYOUT


def _commands() -> HostCommands:
    from hookproof.hosts.codex.adapter import ADAPTER
    from hookproof.hosts.command_hooks.fire_command import commands_of

    return commands_of(ADAPTER)


ENTRY = HostEntry(
    LAYOUT.surface,
    "Codex",
    LAYOUT.expected,
    LAYOUT.discover,
    _commands,
    config_folder=".codex",
)
