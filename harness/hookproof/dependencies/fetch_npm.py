"""Install npm packages in the cache. No script runs, and npm never sees a file of the plugin's."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hookproof.dependencies.cache import npm_folder, packages_folder
from hookproof.dependencies.declared import NOT_FROM_A_REGISTRY, Failures, NotFetched, NpmProject, NpxPackages
from hookproof.dependencies.installers import InstallerFailed, draft_folder, run_installer
from hookproof.dependencies.npm_locks import is_from_a_registry, plain_project
from hookproof.sandbox.guest.hookproof_runners.calls import npm_name, npx_folder
from hookproof.sandbox.npm_packages import FOLDER
from hookproof.sandbox.scratch import remove_tree

_OPTIONS = (
    *("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"),
    *("--fetch-retries=1", "--include=dev", "--include=optional", "--global=false"),
    "--workspaces=false",  # so that it takes no folder above for the project
    "--git=false",  # to pack a package from git, npm would run its `prepare` script
)
_WHOLE = "whole"  # a file that says that nothing failed, so that there is nothing to try again


def fetch_npx(wanted: NpxPackages) -> Failures:
    ranges = {npm_name(spec): spec[len(npm_name(spec)) + 1 :] or "*" for spec in wanted.specs}
    if not all(is_from_a_registry(*pair) for pair in ranges.items()):
        yield NotFetched(", ".join(wanted.specs), NOT_FROM_A_REGISTRY)
        return
    place = packages_folder() / npx_folder(wanted.specs)
    is_pinned = all(re.fullmatch(r"\d+\.\d+\.\d+", version) for version in ranges.values())
    if not (is_pinned and place.exists()) and (why := _why_not({"dependencies": ranges}, {}, place)):
        yield NotFetched(", ".join(wanted.specs), why)


def fetch_project(wanted: NpmProject) -> Failures:
    project, place = plain_project(wanted.folder), npm_folder(wanted.folder)
    yield from (NotFetched(name, NOT_FROM_A_REGISTRY) for name in project.left_out)
    if (place / _WHOLE).exists():
        return
    if not (why := _why_not(project.manifest, project.locked, place)):
        (place / _WHOLE).touch()
        return
    # Find those that fail by themselves, and install the rest.
    alone = {
        name: _why_not({kind: {name: version}}, project.locked, None)
        for kind, table in project.manifest.items()
        for name, version in table.items()
    }
    yield from (NotFetched(name, reason) for name, reason in alone.items() if reason)
    rest = {
        kind: {n: v for n, v in table.items() if not alone[n]} for kind, table in project.manifest.items()
    }
    if not any(alone.values()) or (why := _why_not(rest, project.locked, place)):
        yield NotFetched("the packages in package.json", why)


def _why_not(manifest: Mapping[str, Any], locked: Mapping[str, Any], place: Path | None) -> str | None:
    with draft_folder() as draft:
        (folder := draft / "project").mkdir()
        (folder / "package.json").write_text(json.dumps(manifest))
        lock = {"lockfileVersion": 3, "requires": True, "packages": {"": manifest, **locked}}
        (folder / "package-lock.json").write_text(json.dumps(lock))
        try:
            run_installer("npm", ["install", *_OPTIONS], folder, {})
        except InstallerFailed as failure:
            return str(failure).replace("npm error ", "").partition(" A complete log")[0]
        if place:
            (folder / FOLDER).mkdir(exist_ok=True)
            place.parent.mkdir(exist_ok=True)
            if place.exists():
                remove_tree(place)
            folder.rename(place)
    return None
