"""What keeps a command from starting, as far as its file shows."""

import os
import shutil
from pathlib import Path

from cortex_ref.sdk.executables import first_bytes, why_not_runnable
from cortex_ref.sdk.manifest import ProcessTool
from hookproof.common.install_hints import install_hint
from hookproof.common.words import closest
from hookproof.source.reach import interpreter_of
from hookproof_contracts.mcp.causes import Diagnosis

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


def obstacle_to(tool: ProcessTool, root: Path) -> Diagnosis | None:
    """The message completes "The command ..."."""
    if defect := why_not_runnable(root, tool.command):
        return Diagnosis(f"{defect[0]}.", defect[1], "fail")
    line = os.fsdecode((first_bytes(root / tool.command) or b"").partition(b"\n")[0])
    if not line.startswith("#!"):
        return None
    program, name = "".join(line[2:].split()[:1]), interpreter_of(line) or ""
    is_found = os.path.exists(root / tool.working_dir / program)
    if is_found and (os.path.basename(program) != "env" or "PATH" in tool.env or shutil.which(name)):
        return None
    if shutil.which(name):
        return Diagnosis(
            f"names {program}, which does not exist here.", f"write #!/usr/bin/env {name}", "fail"
        )
    if name not in _INTERPRETERS and name.isalpha() and (near := closest(name, _INTERPRETERS)):
        return Diagnosis(f"names the interpreter `{name}`.", f"write `{near}`", "fail")
    return Diagnosis(f"needs `{name}`, which is missing here.", install_hint(name), "blocked")
