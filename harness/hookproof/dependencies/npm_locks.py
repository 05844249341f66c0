"""A project's package.json and lockfile, written anew with only names, versions and checksums."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.sandbox.npm_packages import FOLDER, PRODUCTION, read_manifest

TABLES = (*PRODUCTION, "devDependencies")
_NAME = r"(?:@\w[\w.-]*/)?\w[\w.-]*"
_RANGE = r"(?!\.)(?!.*\.(?:tgz|tar|gz)$)[\w.*^~<>=|+ -]*"
_PLACE = re.compile(rf"{FOLDER}/{_NAME}(/{FOLDER}/{_NAME})*")
_KEPT = (
    "version",
    "integrity",
    "os",
    "cpu",
    "libc",
    "bin",
    "dev",
    "optional",
    "peer",
    "peerDependenciesMeta",
)


def is_from_a_registry(name: str, wanted: object) -> bool:
    """And not from git, a URL or a path."""
    is_a_range = isinstance(wanted, str) and re.fullmatch(rf"(npm:{_NAME}(@|$))?{_RANGE}", wanted)
    return bool(is_a_range and re.fullmatch(_NAME, name) and re.fullmatch(_RANGE, name.rpartition("/")[2]))


@dataclass
class PlainProject:
    manifest: dict[str, Any] = field(default_factory=dict)
    locked: dict[str, Any] = field(default_factory=dict)  # by place, as in package-lock.json
    left_out: dict[str, None] = field(default_factory=dict)

    def tables_of(self, package: dict[str, Any]) -> dict[str, dict[str, str]]:
        tables = {name: table for name in TABLES if isinstance(table := package.get(name), dict)}
        for table in tables.values():
            self.left_out |= {f"{n}@{v}": None for n, v in table.items() if not is_from_a_registry(n, v)}
        return {
            name: {n: v for n, v in table.items() if is_from_a_registry(n, v)}
            for name, table in tables.items()
        }


def plain_project(folder: Path) -> PlainProject:
    project = PlainProject()
    manifest, lock = read_manifest(folder / "package.json"), _npm_lock(folder) or _bun_lock(folder)
    for table in (table for table in map(manifest.get, TABLES) if isinstance(table, dict)):
        # A workspace's name may be a stranger's in the registry.
        table |= {
            n: "workspace:" for n in table if isinstance(e := lock.get(f"{FOLDER}/{n}"), dict) and "link" in e
        }
    project.manifest = project.tables_of(manifest)
    for place, entry in lock.items():
        if isinstance(entry, dict) and _PLACE.fullmatch(place):
            name = str(entry.get("name") or place.rpartition(f"{FOLDER}/")[2])
            if is_from_a_registry(name, entry.get("version")):
                kept = {key: entry[key] for key in _KEPT if key in entry}
                project.locked[place] = {"name": name, **kept, **project.tables_of(entry)}
    return project


def _npm_lock(folder: Path) -> dict[str, Any]:
    packages = read_manifest(folder / "package-lock.json").get("packages")
    return packages if isinstance(packages, dict) else {}


def _bun_lock(folder: Path) -> dict[str, Any]:
    """It is JSON with trailing commas. A row is the package with its version, a registry, facts and a sum."""
    locked = {}
    try:
        rows = json.loads(re.sub(r",(?=\s*[}\]])", "", (folder / "bun.lock").read_text(encoding="utf-8")))
        for key, (spec, _, facts, integrity) in (p for p in rows["packages"].items() if len(p[1]) == 4):
            name, _, version = spec.rpartition("@")
            place = "/".join(f"{FOLDER}/{part}" for part in re.findall(_NAME, key))
            optional = {peer: {"optional": True} for peer in facts.get("optionalPeers", ())}
            more = {
                "name": name,
                "version": version,
                "integrity": integrity,
                "peerDependenciesMeta": optional,
            }
            locked[place] = {**facts, **more, "optional": "os" in facts or "cpu" in facts}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}
    return locked
