"""Where fetched things lie. Only `hookproof prepare` and `hookproof hosts install` write there."""

import hashlib
import os
from pathlib import Path

from hookproof.sandbox.npm_packages import FOLDER

PREPARE = "run `hookproof prepare`"
LOCKFILES = ("package-lock.json", "bun.lock", "bun.lockb")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "hookproof"


def packages_folder() -> Path:
    return cache_folder() / "packages"


def npm_folder(project: Path) -> Path:
    """Named for what the project declares, so that any checkout finds it, and none finds a stale one."""
    digest = hashlib.sha256()
    for file in (project / name for name in ("package.json", *LOCKFILES)):
        if os.path.isfile(file) and os.access(file, os.R_OK):
            digest.update(file.name.encode() + file.read_bytes())
    return packages_folder() / "npm" / digest.hexdigest()[:20]


def prepared_modules(project: Path) -> Path | None:
    """What stands in for a node_modules that the project lacks."""
    if os.path.isdir(project / FOLDER) or not os.path.isfile(project / "package.json"):
        return None
    return folder if os.path.isdir(folder := npm_folder(project) / FOLDER) else None
