"""Files that a made-up world holds before its first event."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from hookproof.fakes.world_extras import Folders
from hookproof.sandbox.project import write_inside

Base = Literal["project", "home", "data", "plugin", "world"]


@dataclass(frozen=True)
class PlantedFile:
    base: Base  # the folder that `path` starts from
    path: str
    text: str  # <plugin> stands for the plugin's folder


def plant(files: Iterable[PlantedFile], folders: Folders) -> None:
    for file in files:
        if base := getattr(folders, file.base):
            write_inside(folders.world, base / file.path, file.text.replace("<plugin>", str(folders.plugin)))
