"""Codex, as the registry of hosts has it."""

from pathlib import Path

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.codex.discover import LAYOUT
from hookproof.hosts.codex.pinned import CODEX


def _commands() -> HostCommands:
    from hookproof.hosts.codex.adapter import ADAPTER
    from hookproof.hosts.command_hooks.fire_command import commands_of

    return commands_of(ADAPTER)


def _record(program: Path, lab: Lab) -> Recordings:
    from hookproof.hosts.codex.record import record

    return record(program, lab)


ENTRY = HostEntry(
    LAYOUT.surface,
    "Codex",
    LAYOUT.expected,
    LAYOUT.discover,
    _commands,
    config_folder=".codex",
    real=RealProgram(CODEX, _record),
)
