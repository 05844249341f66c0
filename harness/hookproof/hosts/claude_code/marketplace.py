"""A marketplace's list of plugins, and where each of them lies."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from hookproof.common.documents import BOM, Document, DocumentError, Pointer, parse_json, read_json
from hookproof.common.git import repository_of

MARKETPLACE = ".claude-plugin/marketplace.json"


class BadSource(Exception):
    """Why the host refuses a source, completing "It ...", and the fix."""


def folder_of(root: Path, marketplace: dict[str, Any], source: str) -> Path:
    """`root` holds `.claude-plugin`. Raises BadSource."""
    metadata = marketplace.get("metadata")
    base = metadata.get("pluginRoot") if isinstance(metadata, dict) else None
    if source == "." or source.startswith("./"):
        path = source
    elif isinstance(base, str) and source and "/" not in source:
        path = f"{base}/{source}"
    else:
        raise BadSource("does not start with ./", "write ./ and its path from the marketplace's own folder")
    if re.search(r"^/|(^|/)\.\.(/|$)|[\\\0\ud800-\udfff]", path):
        raise BadSource("is not a plain path inside the marketplace", "write it with / and without ..")
    if not (folder := Path(os.path.realpath(root / path))).is_relative_to(root):
        raise BadSource("is a link that leads out of the marketplace", "move the plugin inside")
    return folder


def members(root: Path, content: bytes) -> dict[Path, list[dict[str, Any]]]:
    """The entries of each local plugin, by its folder."""
    found: dict[Path, list[dict[str, Any]]] = {}
    with suppress(DocumentError):
        for _, folder, entry in _local_entries(
            root, parse_json(content.decode(errors="replace").removeprefix(BOM))
        ):
            found.setdefault(folder, []).append(entry)
    return found


def entries_for(folder: Path) -> list[Document]:
    """What the marketplaces around a plugin say of it, up to the top of its repository."""
    found = []
    for root in (folder, *folder.parents):
        with suppress(OSError, DocumentError):
            about = os.stat(root / MARKETPLACE)
            if root.is_relative_to(repository_of(folder) or root):
                found += _entries_by_folder(root, about.st_mtime_ns, about.st_size).get(folder, [])
    return found


@lru_cache(8)
def _entries_by_folder(root: Path, *_version: int) -> dict[Path, list[Document]]:
    """Read once for all of its plugins. Each document's file is relative to its plugin's folder."""
    document = read_json(root, MARKETPLACE, bom_allowed=True)
    lines: dict[object, dict[Pointer, int]] = {}
    for pointer, line in document.lines.items():
        if pointer[:1] == ("plugins",) and len(pointer) > 1:
            lines.setdefault(pointer[1], {})[pointer[2:]] = line
    found: dict[Path, list[Document]] = {}
    for index, folder, entry in _local_entries(root, document.value):
        file = Path(os.path.relpath(root / MARKETPLACE, folder)).as_posix()
        found.setdefault(folder, []).append(Document(file, entry, lines[index]))
    return found


def _local_entries(root: Path, marketplace: Any) -> Iterator[tuple[int, Path, dict[str, Any]]]:
    entries = marketplace.get("plugins") if isinstance(marketplace, dict) else None
    for index, entry in enumerate(entries if isinstance(entries, list) else ()):
        if isinstance(entry, dict) and isinstance(source := entry.get("source"), str):
            with suppress(BadSource):
                yield index, folder_of(root, marketplace, source), entry
