"""The environments that uv would make for a plugin: for scripts, tools and projects."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from hookproof.dependencies.declared import NOT_FROM_A_REGISTRY, Dependency, NotFetched, PythonPackages
from hookproof.sandbox.guest.hookproof_runners.calls import RunnerCall, script_metadata
from hookproof.source.syntax import Script

_PROJECT = "pyproject.toml"


def python_dependencies(
    root: Path, scripts: Sequence[Script], calls: Sequence[RunnerCall]
) -> Iterator[Dependency]:
    blocks = {
        s.file: block for s in scripts if not s.inline and (block := script_metadata(s.text)) is not None
    }
    pinned = _pinned_python(root)
    for file, block in blocks.items():
        own = [call for call in calls if _runs(call, file)]
        try:
            table = tomllib.loads(block)
        except tomllib.TOMLDecodeError as error:
            yield NotFetched(file, f"its `# /// script` block is not TOML: {error}")
            continue
        asked = (*map(_python_of, own), *(_pinned_python(root / above) for above in Path(file).parents))
        python = next(filter(None, asked), "") or str(table.get("requires-python", ""))
        yield from _environment(table, _texts(table, "dependencies"), python, root / f"{file}.lock")
    for call in calls:
        added = [*_added_by(call, root)]
        if call.action == "tool":
            added += (
                re.sub(r"@latest$", "", spec) for spec in call.packages if not re.search(r"^[./]|\$", spec)
            )
        has_block = any(_runs(call, file) for file in blocks)
        if added or _python_of(call) or not has_block:
            versioned = (re.sub(r"(?<=[\w\]])@(?=\d)", "==", requirement) for requirement in added)
            yield PythonPackages(tuple(versioned), _python_of(call) or pinned)
        if not call.has("--no-project") and not has_block:
            for folder in _projects_of(call, root, scripts):
                yield from _project(folder, call)


def _runs(call: RunnerCall, file: str) -> bool:
    return call.action == "run" and Path(call.command[0]).name == Path(file).name


def _python_of(call: RunnerCall) -> str:
    return next((value for value in call.values("--python", "-p") if "$" not in value), "")


def _pinned_python(folder: Path) -> str:
    return next((line for line in _lines_of(folder / ".python-version")), "")


def _added_by(call: RunnerCall, root: Path) -> Iterator[str]:
    for listed in call.values("--with", "-w"):
        yield from (name for name in re.split(r",(?=\s*[A-Za-z])(?![^\[]*\])", listed) if "$" not in name)
    for path in call.values("--with-requirements"):
        yield from _lines_of(_inside(root, path))


def _inside(root: Path, written: str) -> Path:
    """A path that starts with a variable is taken to start at the plugin's folder."""
    path = (root / re.sub(r"^.*\$(\{[^}]*\}|\(\.\.\.\)|\w*)/?", "", written)).resolve()
    return path if path.is_relative_to(root.resolve()) else root


def _projects_of(call: RunnerCall, root: Path, scripts: Sequence[Script]) -> list[Path]:
    named = call.values("--project", "--directory", "--with-editable")
    named += (spec for spec in call.values("--from") if re.search(r"^[./]|\$", spec))
    folders = [_inside(root, path) for path in named]
    if not named and call.action != "tool":  # the code may change to any of its own folders first
        folders = [root, *(root / above for script in scripts for above in Path(script.file).parents)]
    return [folder for folder in dict.fromkeys(folders) if (folder / _PROJECT).is_file()]


def _project(folder: Path, call: RunnerCall) -> Iterator[Dependency]:
    try:
        table = tomllib.loads((folder / _PROJECT).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        yield NotFetched(_PROJECT, f"it cannot be read: {error}")
        return
    extras = _table(table, "project", "optional-dependencies")
    wanted = [
        *_texts(table, "project", "dependencies"),
        *(
            r
            for e in (extras if call.has("--all-extras") else call.values("--extra"))
            for r in _texts(extras, e)
        ),
        *(r for group in ("dev", *call.values("--group")) for r in _texts(table, "dependency-groups", group)),
        *_texts(table, "tool", "uv", "dev-dependencies"),
    ]
    range_of_pythons = str(_table(table, "project").get("requires-python", ""))
    python = _python_of(call) or _pinned_python(folder) or range_of_pythons
    yield from _environment(table, wanted, python, folder / "uv.lock", locked_for=range_of_pythons)
    # The sandbox builds the project. Hatchling asks for one more package when it does.
    backend = _texts(table, "build-system", "requires")
    backend += ["editables"] if any(name.startswith("hatchling") for name in backend) else []
    if backend:
        yield PythonPackages(tuple(backend), python)


def _environment(
    table: object, wanted: Iterable[str], python: str, lockfile: Path, *, locked_for: str | None = None
) -> Iterator[Dependency]:
    sources = {_plain(name): source for name, source in _table(table, "tool", "uv", "sources").items()}
    for name, source in sources.items():
        if not _table(source).keys() & {"path", "workspace"}:
            yield NotFetched(name, NOT_FROM_A_REGISTRY)
    ordinary = tuple(requirement for requirement in wanted if _plain(requirement) not in sources)
    yield PythonPackages(ordinary, python, _pins(lockfile), locked_for)


def _pins(lockfile: Path) -> tuple[str, ...]:
    """A package that is locked at several versions is left to the resolver."""
    try:
        packages = tomllib.loads(lockfile.read_text(encoding="utf-8"))["package"]
        names = [package["name"] for package in packages]
        locked = (p for p in packages if "registry" in p["source"] and names.count(p["name"]) == 1)
        return tuple(f"{package['name']}=={package['version']}" for package in locked)
    except (OSError, ValueError, KeyError, TypeError):
        return ()


def _plain(requirement: str) -> str:
    """The package's name, as an index spells it."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def _lines_of(file: Path) -> list[str]:
    lines = file.read_text(encoding="utf-8", errors="replace").splitlines() if file.is_file() else []
    return [text for line in lines if (text := re.sub(r"(^|\s)(#|--hash).*|\\$", "", line).strip())]


def _table(value: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = _table(value).get(key)
    return value if isinstance(value, dict) else {}


def _texts(table: object, *keys: str) -> list[str]:
    value = _table(table, *keys[:-1]).get(keys[-1])
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []
