"""The world of a scenario file, built in Python."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, Self

from hookproof.model.errors import UsageError
from hookproof.scenarios.validation import hint
from hookproof.scenarios.written import listed, scripts_in
from hookproof.scenarios.yaml_file import as_text, read_yaml
from hookproof.testing.in_process.mount import Traffic, mounted
from hookproof.testing.steps import duration

Location = str | os.PathLike[str]


def _octal(mode: int | None) -> str | None:
    return None if mode is None else f"{mode:03o}"


class World:
    """Each method adds to it, and returns it."""

    def __init__(self, folder: Location = ".") -> None:
        """The files that it is given are relative to `folder`."""
        self._folder = Path(folder).absolute()
        self.env: dict[str, str] = {}
        self.user_config: dict[str, object] = {}
        self.service: str | int | dict[str, Any] | None = None
        self.project: Literal["committed", "no-commit", "no-git", "staged", "worktree"] | None = None
        self.branch: str | None = None
        self.origin: str | None = None
        self.watched: list[str] = []
        self._data: dict[str, Any] = {}

    def file(
        self,
        path: str,
        text: str | None = None,
        *,
        age: str | timedelta | None = None,
        executable: bool = False,
        mode: int | None = None,
        staged: bool = False,
    ) -> Self:
        """With `mode` or `staged` and no text, a file that is there keeps its own."""
        flags = {"executable": executable or None, "staged": staged or None}
        return self._entry(
            path, text=text, age=None if age is None else duration(age), mode=_octal(mode), **flags
        )

    def folder(self, path: str, *, mode: int | None = None) -> Self:
        return self._entry(path, folder=True, mode=_octal(mode))

    def link(self, path: str, target: str) -> Self:
        return self._entry(path, link=target)

    def missing(self, path: str) -> Self:
        self._table("files")[path] = False
        return self

    def _entry(self, path: str, **parts: object) -> Self:
        self._table("files")[path] = {key: value for key, value in parts.items() if value is not None}
        return self

    def route(
        self,
        aim: str,
        *,
        status: int = 200,
        json: object = None,
        text: str | None = None,
        headers: Mapping[str, str] | None = None,
        stall: bool = False,
    ) -> Self:
        """Replies to the same `aim` are given in turn, and the last one repeats."""
        parts = {
            "status": status,
            "json": json,
            "text": text,
            "headers": headers and dict(headers),
            "stall": stall,
        }
        return self._append("routes", aim, {key: value for key, value in parts.items() if value is not None})

    def binary(
        self, name: str, stdout: str = "", *, args: Sequence[str] = (), stderr: str = "", exit: int = 0
    ) -> Self:
        """Of the answers for one name, the first whose `args` start the call is given."""
        if isinstance(args, str):
            raise UsageError(f"args is a list, such as {args.split()}")
        return self._append(
            "binaries", name, {"args": list(args), "stdout": stdout, "stderr": stderr, "exit": exit}
        )

    def watch(self, *programs: str) -> Self:
        """These real programs appear among the spawns too."""
        self.watched += programs
        return self

    def mcp_server(self, name: str, fixture: Mapping[str, object] | Location) -> Self:
        self._table("mcp")[name] = (
            dict(fixture) if isinstance(fixture, Mapping) else str(self._folder / fixture)
        )
        return self

    def cassette(self, path: Location, *, ignore: Sequence[Literal["body", "query"]] = ()) -> Self:
        self._data["cassette"] = {"file": str(self._folder / path), "ignore": list(ignore)}
        return self

    def load(self, file: Location, scenario: str | None = None) -> Self:
        """Add the world of a scenario file, or of one scenario in it."""
        path = self._folder / file
        folder, document = path.resolve().parent, read_yaml(path, os.fspath(file))
        worlds = {script.name: script.world for script in scripts_in(document, folder)}
        if scenario is not None and scenario not in worlds:
            raise UsageError(f"{file} has no scenario `{scenario}` ({hint(scenario, worlds)})")
        data = deepcopy(dict(document.value.get("world", {}) if scenario is None else worlds[scenario]))
        self.env |= {name: as_text(value) for name, value in data.pop("env", {}).items()}
        self.user_config |= data.pop("user_config", {})
        for spec in (
            spec for spec in data.get("files", {}).values() if isinstance(spec, dict) and "from" in spec
        ):
            spec["from"] = str(folder / spec["from"])
        for name, fixture in data.pop("mcp", {}).items():
            self.mcp_server(name, folder / fixture if isinstance(fixture, str) else fixture)
        if spec := data.pop("cassette", None):
            spec = {"file": spec} if isinstance(spec, str) else spec
            self.cassette(folder / spec["file"], ignore=spec.get("ignore", ()))
        self.service = data.pop("service", self.service)
        for key, value in data.items():
            self._table(key).update(value) if isinstance(value, dict) else setattr(self, key, value)
        return self

    @contextmanager
    def in_process(self) -> Iterator[Traffic]:
        """In the block, `requests` and urllib get this service, and `subprocess` these binaries."""
        with mounted(self.as_data()) as traffic:
            yield traffic

    def as_data(self) -> dict[str, Any]:
        """As a scenario file has it."""
        keys = ("env", "user_config", "service", "project", "branch", "origin")
        settings = {key: getattr(self, key) for key in keys}
        return {**self._data, **{key: value for key, value in settings.items() if value}}

    def _table(self, key: str) -> dict[str, Any]:
        table: dict[str, Any] = self._data.setdefault(key, {})
        return table

    def _append(self, key: str, name: str, spec: Mapping[str, object]) -> Self:
        self._table(key)[name] = [*listed(self._table(key).get(name, [])), spec]
        return self
