"""OpenCode, as the registry of hosts has it."""

from pathlib import Path

from hookproof.engine.host_entry import HostCommands, HostEntry, RealProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import SURFACE
from hookproof.hosts.opencode.discover import discover
from hookproof.hosts.opencode.pinned import OPENCODE


def _commands() -> HostCommands:
    from hookproof.hosts.opencode.captured import event_name_in
    from hookproof.hosts.opencode.fire import NAMES
    from hookproof.hosts.opencode.fire_command import dependencies, fire

    return HostCommands(NAMES, fire, dependencies=dependencies, event_name_in=event_name_in)


def _record(program: Path, lab: Lab) -> Recordings:
    from hookproof.hosts.opencode.record import record

    return record(program, lab)


ENTRY = HostEntry(
    SURFACE,
    "OpenCode",
    ".opencode/plugin(s)/ or tool(s)/, plugin.ts, an npm package or a module file",
    discover,
    _commands,
    default_tool="bash",
    runtimes=("bun",),
    config_folder=".opencode",
    real=RealProgram(OPENCODE, _record),
    starts_commands=False,
)
