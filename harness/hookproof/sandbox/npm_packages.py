"""Find the installed npm packages that a plugin can reach, as Node looks them up."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookproof.common.git import repository_of

FOLDER = "node_modules"
PRODUCTION = ("dependencies", "optionalDependencies", "peerDependencies")
_NAME = re.compile(r"(@[^/\0]+/)?[^./\0][^/\0]*")


@dataclass(frozen=True)
class Packages:
    found: Mapping[Path, Path]  # from each place in a node_modules to the real file or folder there
    paths: frozenset[Path]  # those real ones, and the links that lead to them

    @property
    def readable(self) -> set[Path]:
        """What a sandbox must show for them to load."""
        return {Path(*p.parts[: p.parts.index(FOLDER) + 1]) if FOLDER in p.parts else p for p in self.paths}


def find_packages(root: Path, wanted: Iterable[Path]) -> Packages:
    """Those at the `wanted` places, all that they depend on, and their programs in `.bin`."""
    found: dict[Path, Path] = {}
    repository, pending = repository_of(root) or root, list(wanted)
    for place in pending:
        if place in found or not os.path.exists(place):
            continue
        real = Path(os.path.realpath(place))
        # A link must not open the rest of the user's files to the plugin.
        if FOLDER in real.parts or real.is_relative_to(repository):
            found[place] = real
            pending += filter(None, (look_up(real, name) for name in declared_in(real, PRODUCTION)))
    reals = set(found.values())
    for folder in {next(above for above in place.parents if above.name == FOLDER) for place in found}:
        for program in children_of(folder / ".bin"):
            real = Path(os.path.realpath(program))
            if not (program.is_symlink() and reals.isdisjoint(real.parents)):
                found[program] = real
    links = (Path(os.path.realpath(place.parent), place.name) for place in found)
    return Packages(found, frozenset(p for p in (*links, *found.values()) if not root.is_relative_to(p)))


def look_up(start: Path, name: str) -> Path | None:
    places = (folder / FOLDER / name for folder in (start, *start.parents) if _NAME.fullmatch(name))
    return next(filter(os.path.exists, places), None)


def declared_in(folder: Path, tables: Iterable[str]) -> list[str]:
    manifest = read_manifest(folder / "package.json")
    listed = (table for table in map(manifest.get, tables) if isinstance(table, dict))
    return [name for table in listed for name in table if _NAME.fullmatch(name)]


def read_manifest(file: Path) -> dict[str, Any]:
    """Empty unless the file holds a JSON object."""
    with suppress(OSError, ValueError, RecursionError):
        if file.is_file() and isinstance(value := json.loads(file.read_bytes()), dict):
            return value
    return {}


def installed_in(folder: Path) -> Iterator[Path]:
    """Each package in a node_modules, and the hidden files and stores of its package manager."""
    for child in children_of(folder):
        if child.name.startswith("@"):
            yield from children_of(child)
        elif child.name not in (".bin", ".cache"):
            yield child


def children_of(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder))]
    return []
