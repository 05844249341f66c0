"""What a release was made from, and tried with."""

import platform
import subprocess
import tomllib
from pathlib import Path
from typing import Any

from hookproof import Blocked
from hookproof.engine.host_programs import HostProgram
from hookproof.engine.registry import real_programs


def _said(*argv: str | Path) -> str | None:
    try:
        return subprocess.run(argv, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None


def source_of(project: Path) -> dict[str, Any]:
    changes = _said("git", "-C", project, "status", "--porcelain")
    return {
        "hookproof": tomllib.loads((project / "pyproject.toml").read_text())["project"]["version"],
        "commit": _said("git", "-C", project, "rev-parse", "HEAD"),
        "dirty": None if changes is None else bool(changes),
    }


def tools() -> dict[str, Any]:
    """None for what is missing."""
    return {
        "python": platform.python_version(),
        "platform": platform.platform(),
        "hosts": hosts(),
        "bun": _said("bun", "--version"),
        "node": _said("node", "--version"),
        "bubblewrap": (_said("bwrap", "--version") or "").removeprefix("bubblewrap ") or None,
    }


def hosts() -> dict[str, dict[str, str | None]]:
    programs = {name: real.pinned for name, real in real_programs().items()}
    return {name: {"pinned": host.version, "found": _found(host)} for name, host in programs.items()}


def _found(host: HostProgram) -> str | None:
    try:
        return host.version_in(host.find())
    except (Blocked, OSError):
        return None
