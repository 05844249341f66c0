"""Claude Code, as the registry of hosts has it."""

from pathlib import Path

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST, SURFACE, discover
from hookproof.hosts.claude_code.pinned import CLAUDE_CODE


def _commands() -> HostCommands:
    from hookproof.hosts.claude_code.adapter import ADAPTER
    from hookproof.hosts.command_hooks.fire_command import commands_of

    return commands_of(ADAPTER)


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
