"""What setup takes from this installation: its program and its copy of the plugins."""

import os
import sys
import sysconfig
from pathlib import Path

from cortex_ref.memory.errors import CortexError
from cortex_ref.profiles import PROFILES

PLUGINS = Path(__file__).parents[1] / "plugins"
PROGRAM = "cortex-ref"


def this_program() -> str:
    """Links stay unresolved, because a package manager's link outlasts the version behind it."""
    called = Path(sys.argv[0])
    for candidate in (called, called.resolve(), Path(sysconfig.get_path("scripts"), PROGRAM)):
        if candidate.name == PROGRAM and candidate.is_file() and os.access(candidate, os.X_OK):
            return str(candidate.absolute())
    raise CortexError(f"cannot find the {PROGRAM} program; install the package and run `{PROGRAM} setup`")


def server_command(program: str, profile: str) -> list[str]:
    return [program, "mcp", f"--tools={profile}"]


def is_server_command(words: object) -> bool:
    """Whether setup could have written it, for any profile and wherever the program was then."""
    program = str(words[0]) if isinstance(words, list) and words else ""
    is_ours = os.path.isabs(program) and os.path.basename(program) == PROGRAM
    return is_ours and any(words == server_command(program, profile) for profile in PROFILES)


def fill_in(text: str, marker: str, replacement: str) -> str:
    if marker not in text:
        raise CortexError(f"the plugin in {PLUGINS} lacks {marker!r}; reinstall the package")
    return text.replace(marker, replacement)
