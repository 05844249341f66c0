"""Claude Code, as the registry of hosts has it."""

from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST, SURFACE, discover
from hookproof.hosts.claude_code.pinned import CLAUDE_CODE
from hookproof.model.results import Target

if TYPE_CHECKING:
    from hookproof.engine.firing import Replayed


def _commands() -> HostCommands:
    from hookproof.hosts.claude_code.adapter import ADAPTER
    from hookproof.hosts.command_hooks.fire_command import commands_of

    return replace(commands_of(ADAPTER), replay=_replay)


def _replay(target: Target, transcript: Path, turns: range, lab: Lab) -> "Generator[Replayed, None, None]":
    from hookproof.hosts.claude_code.replay import replay

    return replay(target, transcript, turns, lab)


def _record(program: Path, lab: Lab) -> Recordings:
    from hookproof.hosts.claude_code.record import record

    return record(program, lab)


ENTRY = HostEntry(
    SURFACE,
    "Claude Code",
    f"{MANIFEST}, .claude-plugin/marketplace.json, {HOOKS} or a settings file with hooks",
    discover,
    _commands,
    default_tool="Bash",
    config_folder=".claude",
    manifest_folder=".claude-plugin",
    real=RealProgram(CLAUDE_CODE, _record),
)
