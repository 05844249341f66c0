"""Copilot CLI, as the registry of hosts has it."""

from hookproof.engine.host_entry import HostCommands, HostEntry
from hookproof.hosts.copilot.discover import LAYOUT


def _commands() -> HostCommands:
    from hookproof.hosts.command_hooks.fire_command import commands_of
    from hookproof.hosts.copilot.adapter import ADAPTER

    return commands_of(ADAPTER)


ENTRY = HostEntry(
    LAYOUT.surface,
    "Copilot CLI",
    LAYOUT.expected,
    LAYOUT.discover,
    _commands,
    config_folder=".copilot",
)
