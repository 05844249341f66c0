"""List the files that a plugin ships."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hookproof.common.git import ignored_below
from hookproof.model.errors import UsageError

MOST_FILES = 50_000
NEVER_SHIPPED = {".git", "__pycache__", ".nox", ".tox"}
_PACKAGES = "node_modules"


def is_too_broad(folder: Path) -> bool:
    """A folder that holds more than projects, and must stay hidden."""
    private = (Path.home(), Path("/tmp"), Path("/var/tmp"), Path("/run"), Path(tempfile.gettempdir()))
    return any(path.resolve().is_relative_to(folder) for path in private)


class ShippedFiles:
    """A link is left out if it leads nowhere, or out of the repository."""

    def __init__(self, root: Path, repository: Path | None, packages_apart: bool) -> None:
        self._root, self._repository, self._packages_apart = root, repository, packages_apart
        self.sizes: dict[str, int] = {}  # by the name of each file
        self.package_folders: dict[str, None] = {}
        self.unreadable: dict[str, None] = {}

    def usual_names(self) -> list[str]:
        return (_git_listing(self._root) if self._repository else []) or sorted(os.listdir(self._root))

    def add(self, usual: Sequence[str], named: Sequence[str]) -> None:
        """A link among the `named` brings along what it leads to."""
        for name in self._with_whole_packages(usual, named) if self._packages_apart else usual:
            self._add(name.rstrip("/"), (), is_named=False)
        for name in named:
            self._add(name.rstrip("/"), (), is_named=True)

    def _with_whole_packages(self, usual: Sequence[str], named: Sequence[str]) -> list[str]:
        """A node_modules stands for the files that git lists in it, unless git ignores some others."""
        holders = {name: _package_folder_of(name) for name in usual}
        folders = filter(None, set(holders.values()))
        whole = {folder for folder in folders if folder in named or not ignored_below(self._root / folder)}
        return list(dict.fromkeys(folder if folder in whole else name for name, folder in holders.items()))

    def _add(self, name: str, followed: tuple[Path, ...], *, is_named: bool) -> None:
        path = self._root / name
        if path.name in NEVER_SHIPPED or not os.path.exists(path):
            return
        if self._packages_apart and path.name == _PACKAGES and path.is_dir():
            self.package_folders[name] = None
            return
        if path.is_symlink():
            real = path.resolve()
            is_a_loop = real in (*followed, *path.parents, *path.parent.resolve().parents)
            followed += (real,)
            if real.is_relative_to(self._root):
                self._keep(name, 0)
                if is_named and not is_a_loop:
                    self._add(real.relative_to(self._root).as_posix(), followed, is_named=True)
                return
            if is_a_loop or not real.is_relative_to(self._repository or self._root):
                return
        if not os.access(path, os.R_OK | os.X_OK if path.is_dir() else os.R_OK):
            self.unreadable[name] = None
        elif path.is_file():
            self._keep(name, path.stat().st_size)
        elif path.is_dir():
            for child in sorted(os.listdir(path)):
                self._add(f"{name}/{child}", followed, is_named=is_named)

    def _keep(self, name: str, size: int) -> None:
        self.sizes[name] = size
        if len(self.sizes) > MOST_FILES:
            raise UsageError(
                f"{self._root} holds more than {MOST_FILES:,} files; name the plugin's own folder"
            )


def _package_folder_of(name: str) -> str:
    before, found, _ = f"/{name}".partition(f"/{_PACKAGES}/")
    return (before + found).strip("/") if found else ""


def _git_listing(root: Path) -> list[str]:
    argv = [
        "git",
        "-c",
        "core.fsmonitor=false",
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]
    # A pre-commit hook sets GIT_DIR and its kin for another working folder.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        listing = subprocess.run(argv, cwd=root, env=env, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]
