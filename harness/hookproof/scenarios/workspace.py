"""The names that stand for a scenario's scratch folders."""

import re
from datetime import UTC, datetime
from pathlib import Path

from hookproof.fakes.world_extras import Folders
from hookproof.scenarios.written import WrittenScenario

_PROJECT = "<project>"


class StandIns:
    """`<project>`, `<plugin>`, `<data>`, `<tmp>` and `~`, and `<start>` for the time."""

    def __init__(self) -> None:
        self._folders: dict[str, str] = {}
        self.links: dict[str, str] = {}  # the world's, each with where it leads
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

    def fill_variable(self, value: str) -> str:
        """Only here does the home folder have a name, since in a file or a reply it may well be a tag."""
        return self.fill(value).replace("<home>", self._folders.get("~", "<home>"))

    def mask(self, text: str) -> str:
        for name, path in sorted(self._folders.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(path, name)
        return text

    def path(self, name: str) -> Path:
        home = self._folders.get("~", "")
        return Path(self._folders.get(_PROJECT, ""), self.fill(re.sub(r"^~(?=/)", lambda _: home, name)))

    def name(self, path: str) -> str:
        """The one spelling of a path, which in the project is relative."""
        whole = str(self.path(path))
        for link, target in self.links.items():
            whole = target + whole.removeprefix(link) if whole.startswith(f"{link}/") else whole
        # A hook that does not expand `~` makes a folder of that name, which is not the home folder.
        return re.sub(rf"^{_PROJECT}/(?!~(?:/|$))", "", self.mask(whole))


def refuse_absent_folders(script: WrittenScenario, stand_ins: StandIns) -> None:
    """Or `false` would hold for ever."""
    named = [(script.in_world("files", name), name) for name in script.world.get("files", ())]
    named += (((*at, "files", name), name) for at, e in script.expectations for name in e.get("files", ()))
    links = (
        (n, s["link"]) for n, s in script.world.get("files", {}).items() if type(s) is dict and "link" in s
    )
    named += ((script.in_world("files", name), target) for name, target in links)
    for at, name in named:
        if stand_ins.fill(name).startswith("<"):
            raise script.refusal(at, f"this host gives a plugin no `{name.partition('/')[0]}` folder")
