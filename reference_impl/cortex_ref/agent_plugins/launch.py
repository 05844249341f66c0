"""From a stdio entry to exactly what is started."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cortex_ref.agent_plugins.diagnostics import Refusal, quoted
from cortex_ref.agent_plugins.files import resolve_within

Entry = Mapping[str, Any]  # of mcp.json, once it has passed its schema

INHERITED = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER")
_PLACEHOLDER = re.compile(r"\$\{PLUGIN_(ROOT|DATA)\}")


@dataclass(frozen=True)
class StdioLaunch:
    argv: list[str]
    env: dict[str, str]
    cwd: Path


def expand(text: str, root: Path, data: Path) -> str:
    return _PLACEHOLDER.sub(lambda found: str(root if found[1] == "ROOT" else data), text)


def program_of(entry: Entry, root: Path) -> str:
    """A bare name, or a full path in the package."""
    command: str = entry["command"]
    if command.startswith("./"):
        resolve_within(root, root / command, command)
        return str(root / command)  # a program may read the name that it was called by
    if re.search(r"\s", command):
        message = "`command` is a command line, and no client splits one"
        raise Refusal(message, "name only the program, and give the rest in `args`", "7.2.1")
    if re.search(r"[/\\\x00]", command) or command in (".", ".."):
        message = f"`command` is neither a bare name nor a path that starts with `./`: {quoted(command)}"
        raise Refusal(
            message, "write ./PATH for a program in the package; nothing in it is expanded", "7.2.1"
        )
    return command


def working_folder(entry: Entry, root: Path, data: Path) -> Path:
    cwd: str = entry.get("cwd", "./")
    boundary = (data, "the data folder") if cwd.startswith("${PLUGIN_DATA}") else (root, "the package")
    return resolve_within(boundary[0], root / expand(cwd, root, data), cwd, boundary[1])


def prepare_launch(entry: Entry, root: Path, data: Path, caller: Mapping[str, str]) -> StdioLaunch:
    """Paths are judged again, as they are now. A working folder within `data` is made."""
    base = {name: caller[name] for name in INHERITED if name in caller}
    program, cwd = program_of(entry, root), working_folder(entry, root, data)
    if not os.path.isabs(program):
        # On the caller's PATH and not the entry's, and never in a folder that is relative to the package.
        folders = filter(os.path.isabs, base.get("PATH", os.defpath).split(os.pathsep))
        if not (found := shutil.which(program, path=os.pathsep.join(folders))):
            raise FileNotFoundError(2, "no such program is on PATH", program)
        program = found
    if cwd.is_relative_to(data):
        cwd.mkdir(mode=0o700, parents=True, exist_ok=True)
    declared = {name: expand(value, root, data) for name, value in entry.get("env", {}).items()}
    argv = [program, *(expand(word, root, data) for word in entry.get("args", ()))]
    return StdioLaunch(argv, {**base, **declared, "PLUGIN_ROOT": str(root), "PLUGIN_DATA": str(data)}, cwd)
