"""Inspect a package. Nothing is started, written or fetched."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Fault
from cortex_ref.agent_plugins.launch import Entry
from cortex_ref.agent_plugins.manifest import read_manifest
from cortex_ref.agent_plugins.servers import read_config, usable_servers
from cortex_ref.agent_plugins.skills import Skill, read_skills


@dataclass(frozen=True)
class Package:
    root: Path
    diagnostics: list[Diagnostic]
    manifest: dict[str, Any] | None = None  # None if the package is rejected
    skills: list[Skill] = field(default_factory=list)
    servers: dict[str, Entry] = field(default_factory=dict)
    entries: dict[str, Any] | None = None  # all of mcp.json's, valid or not; None if it is absent or disabled


def inspect(folder: str | os.PathLike[str]) -> Package:
    """Whatever is wrong with the package is a diagnostic, and never an exception."""
    if not os.path.isdir(folder):
        fault = Fault(f"{os.fspath(folder)} is not a folder", "name the folder that holds plugin.json", "4.1")
        return Package(Path(os.path.abspath(folder)), [fault.at("package", "plugin-root-invalid", ".")])
    root, said = Path(os.path.realpath(folder)), list[Diagnostic]()
    if (manifest := read_manifest(root, said)) is None:
        return Package(root, said)
    skills, entries = read_skills(root, said), read_config(root, said)
    return Package(root, said, manifest, skills, usable_servers(root, entries or {}, said), entries)
