"""Gemini CLI, as the registry of hosts has it."""

from pathlib import Path

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.gemini.discover import LAYOUT
from hookproof.hosts.gemini.pinned import GEMINI


def _commands() -> HostCommands:
    from hookproof.hosts.command_hooks.fire_command import commands_of
    from hookproof.hosts.gemini.adapter import ADAPTER

    return commands_of(ADAPTER)


def _record(program: Path, lab: Lab) -> Recordings:
    from hookproof.hosts.gemini.record import record

    return record(program, lab)


ENTRY = HostEntry(
    LAYOUT.surface,
    "Gemini CLI",
    LAYOUT.expected,
    LAYOUT.discover,
    _commands,
    default_tool="run_shell_command",
    config_folder=".gemini",
    real=RealProgram(GEMINI, _record),
)
