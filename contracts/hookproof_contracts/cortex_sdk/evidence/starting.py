"""What keeps a command from starting, as far as its file shows."""

import os
import shutil
from pathlib import Path

from cortex_ref.sdk.manifest import ProcessTool
from hookproof.core.hints import install_hint
from hookproof.core.words import closest
from hookproof.source.reach import interpreter_of
from hookproof_contracts.mcp_wire.causes import Cause

_INTERPRETERS = (
    "sh",
    "bash",
    "zsh",
    "dash",
    "python",
    "python3",
    "node",
    "bun",
    "deno",
    "ruby",
    "perl",
    "php",
)


def obstacle_to(tool: ProcessTool, root: Path) -> Cause | None:
    """The message completes "The command ..."."""
    path = root / tool.command
    if not path.stat().st_mode & 0o111:
        return Cause("is not executable.", f"chmod +x {tool.command}", "fail")
    if not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        start = file.read(512)
    line = os.fsdecode(start.partition(b"\n")[0])
    if not line.startswith("#!"):
        fix = "make a line such as #!/bin/sh its very first bytes"
        return None if b"\0" in start else Cause("has no #! line, and no shell runs it.", fix, "fail")
    if line.endswith("\r"):
        return Cause("has CRLF line ends, so its interpreter is not found.", "save it with LF", "fail")
    program, name = "".join(line[2:].split()[:1]), interpreter_of(line) or ""
    is_found = os.path.exists(root / tool.working_dir / program)
    if is_found and (os.path.basename(program) != "env" or "PATH" in tool.env or shutil.which(name)):
        return None
    if shutil.which(name):
        return Cause(f"names {program}, which does not exist here.", f"write #!/usr/bin/env {name}", "fail")
    if name not in _INTERPRETERS and name.isalpha() and (near := closest(name, _INTERPRETERS)):
        return Cause(f"names the interpreter `{name}`.", f"write `{near}`", "fail")
    return Cause(f"needs `{name}`, which is missing here.", install_hint(name), "blocked")
