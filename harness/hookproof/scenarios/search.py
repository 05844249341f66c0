"""Find scenario files. Every check does this, so it imports little."""

import os
from collections.abc import Iterator
from pathlib import Path

from hookproof.engine.nested_plugins import is_a_home
from hookproof.scenarios import SUFFIXES

_HIDDEN_BUT_SEARCHED = (".claude", ".opencode", ".hookproof")
_DEEPEST = 8


def scenario_files(path: str, depth: int = 0) -> Iterator[str]:
    if not depth and os.path.isfile(path):
        yield from [path] if path.endswith(SUFFIXES) else ()
        return
    if not depth and is_a_home(Path(path).resolve()):
        return
    try:
        entries = sorted(os.scandir(path), key=lambda entry: entry.name)
    except OSError:
        return
    if depth and any(entry.name in ("pyvenv.cfg", ".git") for entry in entries):
        return
    for entry in entries:
        if entry.name.endswith(SUFFIXES):
            yield os.path.normpath(entry.path) if ".." not in path else entry.path
        elif depth < _DEEPEST and entry.is_dir(follow_symlinks=False) and _is_searched(entry.name):
            yield from scenario_files(entry.path, depth + 1)


def _is_searched(name: str) -> bool:
    return name in _HIDDEN_BUT_SEARCHED or not (name.startswith(".") or name == "node_modules")
