"""The `files` of a scenario's world: texts, links, folders and modes, and what is missing."""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.fakes.world_extras import Folders
from hookproof.model.errors import CouldNotTest
from hookproof.scenarios.routes import json_of
from hookproof.scenarios.texts import rules_of
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.written import Table, WrittenScenario, seconds_in
from hookproof.scenarios.yaml_file import as_text

# What each of these keys cannot go with
_CLASHES = {
    "link": ("text", "from", "age", "executable", "mode", "folder"),
    "folder": ("text", "from", "executable", "staged"),
    "mode": ("executable",),
}


def described(script: WrittenScenario) -> dict[str, Table]:
    """Each entry as a mapping."""

    def table(spec: Any) -> Table:
        return spec if isinstance(spec, dict) else {"missing": True} if spec is False else {"text": spec}

    return {name: table(spec) for name, spec in script.world.get("files", {}).items()}


def mode_in(table: Table) -> int:
    return int(as_text(table["mode"]), 8)


def file_mistakes(script: WrittenScenario) -> Iterator[tuple[Pointer, str]]:
    given = [(script.in_world("files", name), table) for name, table in described(script).items()]
    for at, table in given:
        if script.world["files"][at[-1]] is True:
            yield at, f"`{at[-1]}` cannot be true; give its text, or false for a file that is missing"
        for key in (key for key in _CLASHES if key in table):
            for other in (other for other in _CLASHES[key] if other in table):
                yield at, f"`{at[-1]}` may have `{key}` or `{other}`, not both"
        if table.get("staged") and script.world.get("project") == "no-git":
            yield at, "`staged` needs a git project"
    for at, expect in script.expectations:
        given += (((*at, "files", name), rules_of(wish)) for name, wish in expect.get("files", {}).items())
    for at, table in given:
        if "mode" in table and not re.fullmatch(r"0?[0-7]{3}|0", as_text(table["mode"])):
            yield (*at, "mode"), f"`mode` must be three octal digits, such as 600, not {table['mode']}"


def require_declarations(script: WrittenScenario, files: Collection[str]) -> None:
    """A simulated host reads them in the checkout, so damage to the copy would go unnoticed."""
    for name, table in described(script).items():
        is_one = any(f"<plugin>/{file}/".startswith(f"{name.rstrip('/')}/") for file in files)
        if is_one and ("missing" in table or ("text" in table and json_of(as_text(table["text"])) is None)):
            raise CouldNotTest(f"`{name}` declares the hooks, which are loaded before the world is made.")


class WorldFiles:
    """Nothing is written, removed or linked to outside the sandbox's folder."""

    def __init__(self, script: WrittenScenario, folders: Folders, stand_ins: StandIns) -> None:
        self._script, self._folders, self._stand_ins = script, folders, stand_ins
        self._tables = described(script)

    def put(self) -> None:
        """Links come before the files, which may lie behind them."""
        links = {name: table["link"] for name, table in self._tables.items() if "link" in table}
        for name in (name for name, table in self._tables.items() if "missing" in table):
            with self._at(name) as path:
                self._remove(name, path)
        for name, target in links.items():
            with self._at(name) as path:
                self._link(path, self._stand_ins.path(target))
        for name in links:
            with self._at(name) as path:
                self._stand_ins.links[str(self._stand_ins.path(name))] = str(self._inside(path))
        for name, table in self._tables.items():
            if table.keys().isdisjoint(("missing", "link")):
                with self._at(name) as path:
                    self._write(path, table)

    def set_modes(self, own_tmp: Path | None) -> None:
        """Last, and the innermost first, since a mode may lock us out. `own_tmp` has a copy of `<tmp>`."""
        tmp = self._folders.world / "tmp"
        for name in sorted(
            (n for n, table in self._tables.items() if "mode" in table), key=len, reverse=True
        ):
            with self._at(name) as path:
                path = self._inside(path)
                for each in (
                    path,
                    *([own_tmp / path.relative_to(tmp)] if own_tmp and tmp in path.parents else ()),
                ):
                    each.chmod(mode_in(self._tables[name]))

    @contextmanager
    def _at(self, name: str) -> Iterator[Path]:
        path = self._stand_ins.path(name)
        try:
            yield self._inside(path.parent) / path.name
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise self._script.refusal(
                self._script.in_world("files", name), f"`{name}` cannot be made: {why}"
            ) from None

    def _inside(self, path: Path) -> Path:
        if not (real := Path(os.path.realpath(path))).is_relative_to(self._folders.world):
            raise ValueError("it lies outside the sandbox, or behind a link that leads there")
        return real

    def _remove(self, name: str, path: Path) -> None:
        if name.startswith("<plugin>/") and not os.path.lexists(path):
            raise ValueError("the plugin ships no such file, so it cannot go missing")
        if _is_folder(path):
            self._spare_the_host(path)
            shutil.rmtree(path)
        path.unlink(missing_ok=True)

    def _link(self, path: Path, target: Path) -> None:
        """A folder that is there already moves to the target, as a user's dotfiles do."""
        real = self._inside(target)
        if _is_folder(path):
            real.parent.mkdir(parents=True, exist_ok=True)
            path.rename(real)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)

    def _spare_the_host(self, folder: Path) -> None:
        if any(needed.is_relative_to(folder) for needed in (self._folders.project, self._folders.plugin)):
            raise ValueError("it holds the whole project or plugin")

    def _write(self, path: Path, table: Table) -> None:
        keeps = bool(table.keys() & {"mode", "staged"}) and table.keys().isdisjoint(("text", "from"))
        if "folder" in table or (keeps and path.is_dir()):
            (path := self._inside(path)).mkdir(parents=True, exist_ok=True)
        else:
            data = self._stand_ins.fill(as_text(table.get("text", ""))).encode()
            is_executable = table.get("executable")
            if "from" in table:
                data = (self._script.folder / table["from"]).read_bytes()
            elif keeps and path.is_file():
                data, is_executable = self._inside(path).read_bytes(), os.access(path, os.X_OK)
            elif (
                keeps
                and path.is_relative_to(self._folders.plugin)
                and self._folders.plugin != self._folders.project
            ):
                raise ValueError("the plugin ships no such file; give its `text`")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # it may be a link, or share its content with the author's own
            path.write_bytes(data)
            path.chmod(0o755 if is_executable else 0o644)
        if "age" in table:
            os.utime(path, (written := time.time() - seconds_in(table["age"]), written))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
