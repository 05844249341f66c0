"""Where a sandbox finds what is too large to copy for each scenario: npm packages, or a whole project.

A confined plugin reads it where it lies. An unconfined one could write there, so it gets a scratch copy.
"""

import os
import re
import shutil
import stat
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from hookproof.model.errors import Blocked
from hookproof.sandbox.npm_packages import FOLDER, children_of
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof.sandbox.scratch import remove_tree

MOST_BYTES = 8 * 1024**3
_NAMES_ITS_PLACE = ("bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py")


@dataclass(frozen=True)
class Originals:
    paths: frozenset[Path]  # real ones
    are_projects: bool = False  # so they are copied whole, and a server may write in them

    def hold(self, real: Path) -> bool:
        return not self.paths.isdisjoint((real, *real.parents))


@dataclass
class _Copy:
    folder: Path  # it holds each original under its full path, so that relative links keep their meaning
    state: int
    borrower: Path  # the folder of a sandbox, which is removed when that ends


_copies: WeakKeyDictionary[Sandboxes, dict[Originals, list[_Copy]]] = WeakKeyDictionary()
_copying = threading.Lock()


def link_targets(originals: Originals, sandboxes: Sandboxes, world: Path) -> Callable[[Path], Path]:
    """From a real path among the originals to what a link in that sandbox may lead to."""
    if sandboxes.is_confined:
        return lambda real: real
    with _copying:
        folder = _borrow(
            _copies.setdefault(sandboxes, {}).setdefault(originals, []), originals, sandboxes, world
        )
    return lambda real: _within(folder, real)


def _borrow(copies: list[_Copy], originals: Originals, sandboxes: Sandboxes, world: Path) -> Path:
    """One read-only copy serves all. A sandbox that can write to its copy has an unchanged one to itself."""
    if copies and os.geteuid() and not originals.are_projects:
        return copies[0].folder
    for copy in [copy for copy in copies if not copy.borrower.exists()]:
        if _state_of(copy.folder) == copy.state:
            copy.borrower = world
            return copy.folder
        copies.remove(copy)
        remove_tree(copy.folder)
    folder = sandboxes.folder()
    try:
        _Copier(originals, folder).fill()
    except (OSError, Blocked):
        remove_tree(folder)
        raise
    copies.append(_Copy(folder, _state_of(folder), world))
    return folder


class _Copier:
    def __init__(self, originals: Originals, folder: Path) -> None:
        self._originals, self._folder, self._room = originals, folder, MOST_BYTES

    def fill(self) -> None:
        for path in sorted(self._originals.paths):
            if not os.path.lexists(place := _within(self._folder, path)):
                place.parent.mkdir(parents=True, exist_ok=True)
                self._copy(path)
        for parent, _, files in os.walk(self._folder):
            if not self._originals.are_projects:
                os.chmod(parent, 0o555)
            elif "pyvenv.cfg" in files:
                self._relocate(Path(parent))

    def _copy(self, source: Path) -> None:
        place, info, is_whole = _within(self._folder, source), source.lstat(), self._originals.are_projects
        if stat.S_ISLNK(info.st_mode):
            real = Path(os.path.realpath(source))
            is_a_program = os.path.isfile(real) and os.access(real, os.X_OK)  # as a virtualenv's python
            stays = is_a_program and not self._originals.hold(real)
            place.symlink_to(real if stays else _within(self._folder, real))
        elif source.name in (".nox", ".tox"):  # the tools that run hookproof, and no part of a plugin
            place.symlink_to(source)
        elif stat.S_ISDIR(info.st_mode):
            place.mkdir()
            for child in children_of(source):
                # A workspace has dev tools of its own. What it needs of them is among the paths.
                if is_whole or FOLDER in source.parts or child.name not in (FOLDER, ".git"):
                    self._copy(child)
        elif stat.S_ISREG(info.st_mode) and os.access(source, os.R_OK):
            self._room -= info.st_size
            if self._room < 0:
                message = f"Under `portable` a plugin runs from a copy, and with {source} that passes 8 GiB."
                raise Blocked(message, "check a fresh clone, or use a machine that can confine it")
            shutil.copyfile(source, place)
            place.chmod(info.st_mode & 0o555 | (0o600 if is_whole else 0o400))

    def _relocate(self, virtualenv: Path) -> None:
        """Its scripts and its editable packages name the originals by their full paths."""
        names = b"|".join(re.escape(bytes(path)) for path in self._originals.paths)
        start = re.compile(rb"(?<![\w./-])(?=(?:%s)(?![\w.-]))" % names)
        for file in (file for pattern in _NAMES_ITS_PLACE for file in virtualenv.glob(pattern)):
            if file.is_file() and not file.is_symlink() and b"\0" not in (text := file.read_bytes()):
                file.write_bytes(start.sub(lambda _: bytes(self._folder), text))


def _within(folder: Path, real: Path) -> Path:
    return Path(f"{folder}{real}")


def _state_of(folder: Path) -> int:
    paths = (f"{parent}/{name}" for parent, _, files in os.walk(folder) for name in ("", *files))
    return hash(frozenset((path, os.lstat(path).st_ctime_ns) for path in paths))
