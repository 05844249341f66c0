"""Files in a plugin's folder that are for a host that hookproof does not know."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from hookproof.engine.registry import installed_hosts
from hookproof.model.results import UntestedPart


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(files("hookproof_fixtures").joinpath("other_hosts.toml").read_text(encoding="utf-8"))


def files_for_other_hosts(root: Path) -> Iterator[UntestedPart]:
    known = {host.surface for host in installed_hosts()}
    for host in (host for surface, host in _table().items() if surface not in known):
        found = [path for pattern in host["files"] for path in sorted(root.glob(pattern))]
        if names := [path.relative_to(root).as_posix() for path in found]:
            yield UntestedPart(", ".join(names), f"hookproof cannot run {host['title']}", names[0])
