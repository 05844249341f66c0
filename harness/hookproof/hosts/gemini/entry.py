"""Gemini CLI, as the registry of hosts has it."""

from hookproof.engine.host_entry import HostCommands, HostEntry
from hookproof.hosts.gemini.discover import LAYOUT


def _commands() -> HostCommands:
    from hookproof.hosts.command_hooks.fire_command import commands_of
    from hookproof.hosts.gemini.adapter import ADAPTER

    return commands_of(ADAPTER)


ENTRY = HostEntry(
    LAYOUT.surface,
    "Gemini CLI",
    LAYOUT.expected,
    LAYOUT.discover,
    _commands,
    default_tool="run_shell_command",
    config_folder=".gemini",
)
