"""Recognise a Codex plugin, by its manifest or its marketplace entry, and a project's hooks."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from hookproof.hosts.command_hooks.layout import MANIFESTS, HostLayout

MARKETPLACE = ".agents/plugins/marketplace.json"
ACCEPTED_MANIFESTS = tuple(MANIFESTS[host] for host in ("codex", "claude-code", "cursor"))  # the first counts


def local_source(entry: Any) -> str | None:
    source = entry.get("source") if isinstance(entry, dict) else None
    if isinstance(source, dict) and source.get("source") == "local":
        source = source.get("path")
    return source if isinstance(source, str) else None


def folder_of(root: Path, source: str) -> Path | None:
    """None where the host passes over the entry."""
    is_plain = (
        (source == "." or source.startswith("./")) and ".." not in source.split("/") and source.isprintable()
    )
    return root / source if is_plain else None


@lru_cache(8)  # it is asked once for each of its plugins
def members(root: Path, content: bytes) -> dict[Path, object]:
    return dict(_entries(root, content))


def _entries(root: Path, content: bytes) -> Iterator[tuple[Path, object]]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        for entry in json.loads(content)["plugins"]:
            if folder := folder_of(root, local_source(entry) or ""):
                yield folder, entry


def _is_listed(folder: Path) -> bool:
    """With another host's manifest, by a marketplace around it."""
    for root in (folder, *folder.parents) if any((folder / m).is_file() for m in ACCEPTED_MANIFESTS) else ():
        with suppress(OSError):
            if (root / MARKETPLACE).is_file():
                return folder in members(root, (root / MARKETPLACE).read_bytes())
        if (root / ".git").exists():
            break
    return False


LAYOUT = HostLayout("codex", ".codex/hooks.json", _is_listed, ACCEPTED_MANIFESTS[1:])
