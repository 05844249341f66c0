"""Where a sandbox finds npm packages, which are too large to copy for each scenario.

A confined plugin reads them where they lie. An unconfined one could write there, so it gets a scratch copy.
"""

import os
import shutil
import stat
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from hookproof.sandbox.lab import Lab
from hookproof.sandbox.levels import PORTABLE
from hookproof.sandbox.npm_packages import FOLDER, Packages, children_of
from hookproof.sandbox.scratch import remove_tree


@dataclass
class _Copy:
    folder: Path  # it holds each package under its full path, so that relative links keep their meaning
    state: int
    borrower: Path  # the folder of a sandbox, which is removed when that ends


_copies: WeakKeyDictionary[Lab, dict[frozenset[Path], list[_Copy]]] = WeakKeyDictionary()
_copying = threading.Lock()


def link_targets(packages: Packages, lab: Lab, world: Path) -> Callable[[Path], Path]:
    """From a real path among the packages to what a link in that sandbox may lead to."""
    if lab.isolation != PORTABLE:
        return lambda real: real
    with _copying:
        folder = _borrow(_copies.setdefault(lab, {}).setdefault(packages.paths, []), packages, lab, world)
    return lambda real: _within(folder, real)


def _borrow(copies: list[_Copy], packages: Packages, lab: Lab, world: Path) -> Path:
    """One read-only copy serves all. Root can write to it anyway, and so has an unchanged one to itself."""
    if copies and os.geteuid():
        return copies[0].folder
    for copy in [copy for copy in copies if not copy.borrower.exists()]:
        if _state_of(copy.folder) == copy.state:
            copy.borrower = world
            return copy.folder
        copies.remove(copy)
        remove_tree(copy.folder)
    folder = lab.folder()
    try:
        _fill(folder, packages.paths)
    except OSError:
        remove_tree(folder)
        raise
    copies.append(_Copy(folder, _state_of(folder), world))
    return folder


def _fill(folder: Path, paths: frozenset[Path]) -> None:
    for path in sorted(paths):
        if not os.path.lexists(place := _within(folder, path)):
            place.parent.mkdir(parents=True, exist_ok=True)
            _copy(path, folder)
    for parent, _, _ in os.walk(folder):
        os.chmod(parent, 0o555)


def _copy(source: Path, folder: Path) -> None:
    place, mode = _within(folder, source), source.lstat().st_mode
    if stat.S_ISLNK(mode):
        place.symlink_to(_within(folder, Path(os.path.realpath(source))))
    elif stat.S_ISDIR(mode):
        place.mkdir()
        for child in children_of(source):
            # A workspace has dev tools of its own. What it needs of them is among the paths.
            if FOLDER in source.parts or child.name not in (FOLDER, ".git"):
                _copy(child, folder)
    elif stat.S_ISREG(mode) and os.access(source, os.R_OK):
        shutil.copyfile(source, place)
        place.chmod(mode & 0o555 | 0o400)


def _within(folder: Path, real: Path) -> Path:
    return Path(f"{folder}{real}")


def _state_of(folder: Path) -> int:
    paths = (f"{parent}/{name}" for parent, _, files in os.walk(folder) for name in ("", *files))
    return hash(frozenset((path, os.lstat(path).st_ctime_ns) for path in paths))
