"""Claude Code, as the registry of hosts has it."""

from pathlib import Path

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST, SURFACE, discover
from hookproof.hosts.claude_code.pinned import CLAUDE_CODE


def _commands() -> HostCommands:
    from hookproof.hosts.claude_code.facts import EVENTS, is_recorded
    from hookproof.hosts.claude_code.fire_command import fire, programs_called

    return HostCommands([*filter(is_recorded, EVENTS)], fire, programs_called)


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
