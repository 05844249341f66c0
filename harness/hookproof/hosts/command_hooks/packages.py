"""The npm packages that a plugin has once it is installed."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from hookproof.dependencies.cache import LOCKFILES, prepared_modules
from hookproof.sandbox.files import Shipment, make_folders
from hookproof.sandbox.npm_packages import (
    FOLDER,
    PRODUCTION,
    Packages,
    children_of,
    declared_in,
    find_packages,
    installed_in,
    look_up,
    read_manifest,
)

# The host runs `npm ci` without `--omit=dev`.
_INSTALLED = (*PRODUCTION, "devDependencies")


def has_lockfile(root: Path) -> bool:
    """Whether an install brings the plugin's npm packages."""
    return any(os.path.exists(root / name) for name in LOCKFILES)


def packages_of(shipment: Shipment, *, or_prepared: bool) -> Packages:
    """With `or_prepared`, what `hookproof prepare` fetched stands in for a node_modules that is not there."""
    root = shipment.root
    wanted: list[Path] = []
    for name in shipment.package_folders:
        is_installed_anew = name == FOLDER and has_lockfile(root) and os.path.isfile(root / "package.json")
        wanted += _locked(root) if is_installed_anew else installed_in(root / name)
    own = find_packages(root, wanted)
    if not (or_prepared and (prepared := prepared_modules(root))):
        return own
    places = (*installed_in(prepared), *children_of(prepared / ".bin"))
    found = {root / FOLDER / place.relative_to(prepared): place.resolve() for place in places}
    return Packages({**own.found, **found}, own.paths | {prepared})


def _locked(root: Path) -> Iterator[Path]:
    """Not those that only the author has, such as from `npm install --no-save`."""
    locked = read_manifest(root / "package-lock.json").get("packages")
    names = {*declared_in(root, _INSTALLED)}
    names.update(key.removeprefix(f"{FOLDER}/") for key in (locked if isinstance(locked, dict) else ()))
    for place in installed_in(root / FOLDER):
        name, real = place.relative_to(root / FOLDER).as_posix(), Path(os.path.realpath(place))
        if _is_a_workspace(real, root):
            yield place
            yield from filter(None, (look_up(real, needed) for needed in declared_in(real, _INSTALLED)))
        elif name in names or name.startswith("."):
            yield place


def _is_a_workspace(real: Path, root: Path) -> bool:
    return real.is_relative_to(root) and FOLDER not in real.relative_to(root).parts


def places_in(root: Path, packages: Packages) -> dict[str, Path]:
    """By its name in the plugin, each real file or folder that is not inside another package."""
    own = {p.relative_to(root): real for p, real in packages.found.items() if p.is_relative_to(root)}
    return {name.as_posix(): real for name, real in own.items() if name.parts.count(FOLDER) == 1}


def install_packages(
    root: Path, places: dict[str, Path], install: Path, target_of: Callable[[Path], Path], code: str
) -> None:
    """A link for each package, in a node_modules of the scenario's own, where tools may keep a cache."""
    make_folders(install, places)
    by_path = {*re.findall(rf"{FOLDER}/((?:@[\w.-]+/)?\w[\w.-]*)", code)}
    for name, real in places.items():
        copy, is_link = install / name, os.path.islink(root / name)
        is_link |= "/.bin/" in name and real.parent.name != ".bin"  # as among prepared packages
        if os.path.lexists(copy):
            continue
        if _is_a_workspace(real, root):
            copy.symlink_to(os.path.relpath(install / real.relative_to(root), copy.parent))
        elif not is_link and name.partition(f"{FOLDER}/")[2] in by_path and real.is_dir():
            # A script that is started by its path may compare that with its real one.
            shutil.copytree(target_of(real), copy, symlinks=True, copy_function=shutil.copy)
        elif is_link or real.is_dir():
            copy.symlink_to(target_of(real))
        elif os.access(real, os.R_OK) and real.is_file():
            shutil.copy(real, copy)
