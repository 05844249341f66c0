"""Copilot CLI, as the registry of hosts has it."""

from pathlib import Path

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.copilot.discover import LAYOUT
from hookproof.hosts.copilot.pinned import COPILOT


def _commands() -> HostCommands:
    from hookproof.hosts.command_hooks.fire_command import commands_of
    from hookproof.hosts.copilot.adapter import ADAPTER

    return commands_of(ADAPTER)


def _record(program: Path, lab: Lab) -> Recordings:
    from hookproof.hosts.copilot.record import record

    return record(program, lab)


ENTRY = HostEntry(
    LAYOUT.surface,
    "Copilot CLI",
    LAYOUT.expected,
    LAYOUT.discover,
    _commands,
    config_folder=".copilot",
    real=RealProgram(COPILOT, _record),
)
