"""Shims that note each start of a program. They cost a process each, so only one scenario has them."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from shlex import quote

_ALWAYS = ("bash", "sh", "node", "python3")  # a script's first line names them
_SHIM = """#!/bin/sh
printf '%s\\0%.40s\\0' {name} "${{1-}}" 2>/dev/null >>"${{HOOKPROOF_NOTES-/nowhere}}/all.started"
exec {real} "$@"
"""


def count_programs(folder: Path, names: Iterable[str], path: str) -> str:
    """The new PATH. `Notes.started` then has each program with its first argument."""
    folder.mkdir()
    for name in {*names, *_ALWAYS}:
        if real := shutil.which(name, path=path):
            (folder / name).write_text(_SHIM.format(name=quote(name), real=quote(real)), encoding="utf-8")
            (folder / name).chmod(0o755)
    return f"{folder}:{path}"
