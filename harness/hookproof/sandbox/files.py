"""Copy the files that a plugin ships, and tell what a run changed."""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hookproof.common.git import repository_of
from hookproof.common.lazy import lazy
from hookproof.model.activity import Change
from hookproof.model.errors import UsageError
from hookproof.sandbox.shipped_files import NEVER_SHIPPED, ShippedFiles

MOST_BYTES = 1024**3

Snapshot = dict[str, tuple[int, int, int]]


@dataclass(frozen=True)
class Shipment:
    """The files that reach a user: in a git checkout, all but the ignored ones."""

    root: Path
    files: tuple[str, ...]
    repository: Path | None
    package_folders: tuple[str, ...] = ()  # each node_modules that is shipped, and is not among `files`
    unreadable: tuple[str, ...] = ()  # nor are these

    def require_readable(self, code: str) -> None:
        """A file that cannot be read here matters only if the plugin's code names it."""
        for name in self.unreadable:
            last = os.path.basename(name)
            start = r"(?<![\w.-])" if "." in last else "/"  # a plain word may be anything
            if re.search(rf"{start}{re.escape(last)}(?![\w.-])", code):
                raise UsageError(f"cannot read {self.root / name}, which the plugin names")

    def copy_to(self, destination: Path) -> None:
        """Each file takes the place of whatever lies there, and nothing is written through a link."""
        make_folders(destination, self._places)
        for place, file in self._places.items():
            source, copy = os.path.join(self.root, file), os.path.join(destination, place)
            if os.path.lexists(copy):
                (shutil.rmtree if stat.S_ISDIR(os.lstat(copy).st_mode) else os.unlink)(copy)
            if file in self._links:
                # Relative, so that a write through it lands in the copy and never in the checkout.
                os.symlink(os.path.relpath(destination / self._links[file], os.path.dirname(copy)), copy)
            else:
                shutil.copyfile(source, copy)
                os.chmod(copy, os.stat(source).st_mode & 0o777 | 0o600)

    @lazy
    def _links(self) -> dict[str, Path]:
        """Those that stay links, each with where it leads from `root`."""
        links = (file for file in self.files if os.path.islink(os.path.join(self.root, file)))
        reals = {link: Path(os.path.realpath(self.root / link)) for link in links}
        return {n: real.relative_to(self.root) for n, real in reals.items() if real.is_relative_to(self.root)}

    @lazy
    def _places(self) -> dict[str, str]:
        """Each file by its place in a copy. One that is named through a link lies where that leads."""
        places = {}
        for file in self.files:
            place, *rest = file.split("/")
            for part in rest:
                place = (self._links[place] / part).as_posix() if place in self._links else f"{place}/{part}"
            places[place] = file
        return places


def make_folders(top: Path, files: Iterable[str]) -> None:
    """The folders that hold these files. A file or link that is in the way is removed."""
    top.mkdir(parents=True, exist_ok=True)
    holders = map(Path, {os.path.dirname(file) for file in files})
    for folder in sorted({top / above for holder in holders for above in (holder, *holder.parents)} - {top}):
        if folder.is_symlink() or folder.is_file():
            folder.unlink()
        folder.mkdir(exist_ok=True)


def find_shipment(
    root: Path, must_include: Iterable[str] = (), *, nothing_else: bool = False, packages_apart: bool = False
) -> Shipment:
    """`must_include` names files that count as shipped even where git ignores them."""
    listing = ShippedFiles(root, repository := repository_of(root), packages_apart)
    listing.add([] if nothing_else else listing.usual_names(), list(must_include))
    if sum(listing.sizes.values()) > MOST_BYTES:
        raise UsageError(f"{root} holds more than 1 GiB; name the plugin's own folder")
    return Shipment(root, (*listing.sizes,), repository, (*listing.package_folders,), (*listing.unreadable,))


def snapshot(root: Path) -> Snapshot:
    """Each file and folder under `root`. Caches that git and Python keep by themselves are left out."""
    state: Snapshot = {}
    pending = [str(root)]
    while pending:
        try:
            for entry in os.scandir(pending.pop()):
                if entry.name in NEVER_SHIPPED:
                    continue
                info = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(info.st_mode):
                    pending += [entry.path] if entry.name != "node_modules" else []
                    state[entry.path + "/"] = (0, 0, 0)
                else:
                    state[entry.path] = (info.st_size, info.st_mtime_ns, info.st_mode)
        except OSError:
            continue
    return state


def changes(before: Snapshot, after: Snapshot) -> tuple[Change, ...]:
    differing = sorted({path for path, _ in before.items() ^ after.items()})
    return tuple(
        Change(
            Path(path),
            "created" if path not in before else "changed" if path in after else "deleted",
            path.endswith("/"),
        )
        for path in differing
    )
