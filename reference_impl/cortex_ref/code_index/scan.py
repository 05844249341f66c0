"""Which files of a folder are indexed, and why the others are not."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from cortex_ref.memory.errors import Invalid

NOT_PYTHON = "not Python"
MOST_ENTRIES = 100_000
MOST_BYTES = 1024 * 1024


def scan(root: Path) -> tuple[list[str], dict[str, str]]:
    """Python files, shallowest first, and the reason for each other entry. Hidden ones are passed over."""
    ignored = GitIgnoreSpec.from_lines([])
    with suppress(OSError, ValueError):
        if (root / ".gitignore").is_file():
            ignored = GitIgnoreSpec.from_lines(
                (root / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
            )
    sources: list[str] = []
    skipped: dict[str, str] = {}
    folders, seen = deque([""]), 0
    while folders:
        folder = folders.popleft()
        try:
            with os.scandir(root / folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            skipped[folder or "./"] = f"unreadable: {error.strerror}"
            continue
        if (seen := seen + len(entries)) > MOST_ENTRIES:
            raise Invalid(f"path holds more than {MOST_ENTRIES:,} files and folders; name a folder inside it")
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__pycache__":
                continue
            name = os.fsencode(entry.name).decode(errors="replace")
            path = folder + name + ("/" if entry.is_dir(follow_symlinks=False) else "")
            if reason := "ignored by .gitignore" if ignored.match_file(path) else _obstacle(entry, name):
                skipped[path] = reason
            else:
                (folders if path.endswith("/") else sources).append(path)
    return sources, skipped


def _obstacle(entry: os.DirEntry[str], name: str) -> str | None:
    if name != entry.name:
        return "its name is not UTF-8"
    if entry.is_symlink():
        return "a symbolic link"
    if entry.is_dir():
        is_foreign = name in ("node_modules", "site-packages") or os.path.exists(f"{entry.path}/pyvenv.cfg")
        return "installed packages" if is_foreign else None
    return None if name.endswith(".py") and entry.is_file() else NOT_PYTHON
