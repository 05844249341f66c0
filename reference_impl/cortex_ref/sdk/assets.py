"""Which of a plugin's files are packed and installed."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk.manifest import FILE, PACKAGE_FILE, SdkManifest

FOLDERS = ("lib", "skills", "prompts")
FILES = (FILE, PACKAGE_FILE, "sbom.spdx.json", "risk.toml", "conformance.toml")
MOST_FILES = 50_000
MOST_BYTES = 512 * 1024**2


def is_ignored(name: str) -> bool:
    """Hidden entries, backups and Python's caches."""
    return any(
        part.startswith(".") or part.lower().endswith((".bak", "~")) or part == "__pycache__"
        for part in name.split("/")
    )


def inside(path: str) -> str | None:
    """A declared path in its plain form, or None if it names nothing below the plugin's folder."""
    plain = posixpath.normpath(path)
    return None if "\0" in plain or plain.partition("/")[0] in ("", ".", "..") else plain


def declared_files(manifest: SdkManifest) -> set[str]:
    paths = [manifest.native.library] if manifest.is_native else [t.command for t in manifest.process_tools]
    return set(filter(None, map(inside, paths)))


def is_asset(name: str, manifest: SdkManifest) -> bool:
    if name in FILES or name in declared_files(manifest):
        return True
    return "/" in name and name.partition("/")[0] in FOLDERS and not is_ignored(name)


def assets_in(root: Path, manifest: SdkManifest) -> dict[str, Path]:
    """By installed name. A link counts as what it leads to, if that is inside the plugin."""
    root, assets, size = root.resolve(), {}, 0
    for top in (*FILES, *FOLDERS, *declared_files(manifest)):
        for name, path in files_below(root, top):
            if name not in assets and is_asset(name, manifest):
                assets[name] = path
                size += path.stat().st_size
                refuse_excess(len(assets), size)
    return assets


def refuse_excess(files: int, size: int) -> None:
    if files > MOST_FILES or size > MOST_BYTES:
        raise Invalid(f"a plugin may hold {MOST_FILES:,} files and {MOST_BYTES >> 20} MiB, and this has more")


def files_below(root: Path, name: str, above: tuple[Path, ...] = ()) -> Iterator[tuple[str, Path]]:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root) or path in (root, *above):
        return
    if os.path.isfile(path):
        yield name, path
    elif os.path.isdir(path):
        for child in (child for child in os.listdir(path) if not is_ignored(child)):
            yield from files_below(root, f"{name}/{child}", (*above, path))
