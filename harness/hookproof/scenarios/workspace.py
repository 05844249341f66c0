"""The files of a scenario's world, and the names that stand for its scratch folders."""

import os
import re
import time
from datetime import UTC, datetime
from pathlib import Path

from hookproof.fakes.world_extras import Folders
from hookproof.sandbox.project import set_branch, set_origin
from hookproof.scenarios.written import WrittenScenario, seconds_in
from hookproof.scenarios.yaml_file import as_text

_PROJECT = "<project>"


class StandIns:
    """`<project>`, `<plugin>`, `<data>`, `<tmp>` and `~`, and `<start>` for the time."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}
        self._start = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def set(self, folders: Folders) -> None:
        named = {
            _PROJECT: folders.project,
            "<plugin>": folders.plugin,
            "<data>": folders.data,
            "<tmp>": folders.world / "tmp",
            "~": folders.home,
            "<scratch>": folders.world,
        }
        self._folders = {name: str(path) for name, path in named.items() if path}

    def fill(self, text: str) -> str:
        """A `~` is left alone, since a shell command may mean it."""
        values = {**self._folders, "<start>": self._start}
        return re.sub(r"<\w+>", lambda found: values.get(found[0], found[0]), text)

    def mask(self, text: str) -> str:
        for name, path in sorted(self._folders.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(path, name)
        return text

    def path(self, name: str) -> Path:
        home = self._folders.get("~", "")
        return Path(self._folders.get(_PROJECT, ""), self.fill(re.sub(r"^~(?=/)", lambda _: home, name)))

    def name(self, path: str) -> str:
        """The one spelling of a path, which in the project is relative."""
        return self.mask(str(self.path(path))).removeprefix(f"{_PROJECT}/")


def refuse_absent_folders(script: WrittenScenario, stand_ins: StandIns) -> None:
    """Or `false` would hold for ever."""
    named = [(script.in_world("files", name), name) for name in script.world.get("files", ())]
    named += (((*at, "files", name), name) for at, e in script.expectations for name in e.get("files", ()))
    for at, name in named:
        if stand_ins.fill(name).startswith("<"):
            raise script.refusal(at, f"this host gives a plugin no `{name.partition('/')[0]}` folder")


def put_files(script: WrittenScenario, folders: Folders, stand_ins: StandIns) -> None:
    for name, spec in script.world.get("files", {}).items():
        table = {"text": spec} if isinstance(spec, str) else spec
        path, at = stand_ins.path(name), script.in_world("files", name)
        if not Path(os.path.realpath(path.parent)).is_relative_to(folders.world):
            raise script.refusal(at, f"`{name}` lies outside the sandbox, or behind a link that leads there")
        try:
            text = stand_ins.fill(as_text(table.get("text", "")))
            data = (script.folder / table["from"]).read_bytes() if "from" in table else text.encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # it may be a link
            path.write_bytes(data)
        except OSError as error:
            raise script.refusal(at, f"`{name}` cannot be made: {error.strerror}") from None
        except ValueError as error:
            raise script.refusal(at, f"`{name}` cannot be made: {error}") from None
        path.chmod(0o755 if table.get("executable") else 0o644)
        if "age" in table:
            os.utime(path, (written := time.time() - seconds_in(table["age"]), written))


def set_git(script: WrittenScenario, project: Path) -> None:
    set_origin(project, script.world.get("origin"))
    set_branch(project, script.world.get("branch"))
