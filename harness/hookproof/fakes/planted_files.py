"""Files that a made-up world holds before its first event."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from hookproof.fakes.world_extras import Folders
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.project import write_inside

Base = Literal["project", "home", "data", "plugin", "world", "tmp"]
SESSION = "00000000-0000-4000-8000-000000000001"  # the id of a session whose files must know it
# Innermost first. A path with none of them is in the project.
_PREFIXES: dict[Base, str] = {
    "data": "<data>/",
    "plugin": "<plugin>/",
    "project": "",
    "home": "~/",
    "world": "<scratch>/",
    "tmp": "/tmp/",
}
_LONG_AGO = 400 * 24 * 3600  # seconds


@dataclass(frozen=True)
class PlantedFile:
    base: Base  # the folder that `path` starts from
    path: str
    text: str  # `<project>`, `<plugin>`, `<now>` and `<long-ago>` are filled in, also with `-ms` or `-iso`

    @classmethod
    def at(cls, path: str, text: str) -> Self:
        bases: list[Base] = [base for base, start in _PREFIXES.items() if start and path.startswith(start)]
        base = bases[0] if bases else "project"
        return cls(base, path.removeprefix(_PREFIXES[base]), text)


def plantable(path: str, folders: Folders) -> str | None:
    """A path of one run, as `PlantedFile.at` takes it for another. None where nothing can be planted."""
    whole = os.path.normpath(folders.project / path) + "/" * path.endswith("/")
    is_shared = folders.plugin in (folders.project, folders.home)
    for base, prefix in _PREFIXES.items():
        folder = "/tmp" if base == "tmp" else getattr(folders, base)
        if folder and whole.startswith(f"{folder}/") and not (base == "plugin" and is_shared):
            rest = whole.removeprefix(f"{folder}/").replace(_slug(folders.project), "<project-slug>")
            is_above = base == "tmp" and rest.partition("/")[0] in folders.world.parts
            is_ours = is_above or (base == "world" and not rest.startswith("tmp/"))
            return prefix + rest if rest and not is_ours and "=" not in rest else None
    return None


def plant(files: Iterable[PlantedFile], folders: Folders) -> None:
    for file in files:
        if base := getattr(folders, file.base, None):
            for path in _numbered(_filled(file.path, folders)):
                write_inside(folders.world, base / path, _filled(file.text, folders))


def _numbered(path: str) -> list[str]:
    """`note{1..3}.md` is three files, as in bash."""
    if not (found := re.search(r"\{1\.\.(\d{1,4})\}", path)):
        return [path]
    return [path.replace(found[0], str(number + 1)) for number in range(int(found[1]))]


def plant_in_tmp(files: Iterable[PlantedFile], folders: Folders, box: Sandbox) -> None:
    """Only a confined sandbox has a /tmp of its own. Call it before anything has run there."""
    for file in (file for file in files if file.base == "tmp" and box.is_confined):
        descriptor = box.open_folder("/tmp")
        with suppress(OSError, ValueError):
            path = Path(
                f"/proc/self/fd/{descriptor}{os.path.normpath('/' + _filled(file.path, folders).lstrip('/'))}"
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", errors="replace") as opened:
                opened.write(_filled(file.text, folders))
        os.close(descriptor)


def _slug(project: Path) -> str:
    return re.sub(r"\W", "-", str(project))


def _filled(text: str, folders: Folders) -> str:
    def stamp(found: re.Match[str]) -> str:
        moment = int(time.time()) - (_LONG_AGO if found[1] == "long-ago" else 0)
        if found[2] == "-iso":
            return datetime.fromtimestamp(moment, UTC).isoformat()
        return str(moment * 1000 if found[2] else moment)

    text = text.replace("<project>", str(folders.project)).replace("<project-slug>", _slug(folders.project))
    text = text.replace("<plugin>", str(folders.plugin))
    return re.sub(r"<(now|long-ago)(-ms|-iso)?>", stamp, text)
