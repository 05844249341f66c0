"""Tell an installed program or package from a project's own file, and what must show for it to run."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from hookproof.sandbox.toolchain import runtime_of

_RUNTIME = re.compile(r"(python|pypy|node|ruby|java|bun|deno|php|(ba|da|z)?sh|env)[\d.]*")
_PYTHON_PROJECT_MARKS = ("pyproject.toml", "setup.py", "pyvenv.cfg")


def is_virtualenv(folder: Path) -> bool:
    return os.path.exists(folder / "pyvenv.cfg")


def installation_of(path: Path) -> list[Path]:
    """Empty for a path that is not installed."""
    for folder in (*reversed(path.parents), path):
        if folder.name == "node_modules":
            return [folder]
        if is_virtualenv(folder):
            return [*filter(_holds_code, (*runtime_of(folder / "bin"), *_editable_roots(folder)))]
    is_runtime = _RUNTIME.fullmatch(path.name) and os.access(path, os.X_OK)
    is_shared = str(path.parent) in os.get_exec_path() or path.is_relative_to("/usr")
    return list(runtime_of(path.parent)) if os.path.isfile(path) and (is_runtime or is_shared) else []


def _holds_code(folder: Path) -> bool:
    """A virtualenv may have come with the plugin, and name any folder, such as ~/.ssh."""
    real = folder.resolve()
    projects = (above for above in (real, *real.parents) if not Path.home().resolve().is_relative_to(above))
    return real.name in ("bin", "lib", "lib64", "libexec") or any(
        os.path.exists(project / mark) for project in projects for mark in _PYTHON_PROJECT_MARKS
    )


def _editable_roots(virtualenv: Path) -> Iterator[Path]:
    for note in virtualenv.glob("lib/*/site-packages/*.dist-info/direct_url.json"):
        with suppress(OSError, ValueError, KeyError):
            origin = json.loads(note.read_bytes())
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path))
