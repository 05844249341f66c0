"""What keeps a command from running on any machine."""

import os
from pathlib import Path


def why_not_runnable(root: Path, command: str) -> tuple[str, str] | None:
    """What completes "The command ...", and the fix."""
    if not (root / command).stat().st_mode & 0o111:
        return "is not executable", f"chmod +x {command}"
    if (start := first_bytes(root / command)) is None:
        return None
    if not start.startswith(b"#!"):
        fix = "make a line such as #!/bin/sh its very first bytes"
        return None if b"\0" in start else ("has no #! line, and no shell runs it", fix)
    if start.partition(b"\n")[0].endswith(b"\r"):
        return "has CRLF line ends, so its interpreter is not found", "save it with LF"
    return None


def first_bytes(path: Path) -> bytes | None:
    if not os.access(path, os.R_OK):
        return None
    with path.open("rb") as file:
        return file.read(512)
