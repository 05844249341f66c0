"""What an author's scenario adds to a host's world. A driver has only to call it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

if TYPE_CHECKING:
    from hookproof.fakes.tls import Authority

STEP_FILE = "props/step"  # in the sandbox's folder: the number of the step in hand


@dataclass(frozen=True)
class Folders:
    world: Path
    home: Path
    project: Path
    plugin: Path
    data: Path | None = None

    @classmethod
    def behind(cls, stand_ins: Mapping[str, str]) -> Self:
        """Those of a trace."""
        paths = {name: Path(path) for path, name in stand_ins.items()}
        return cls(
            paths["<scratch>"], paths["~"], paths["<project>"], paths.get("<plugin>", paths["<project>"])
        )


class WorldExtras(Protocol):
    authority: "Authority | None"  # where set, the fake service answers for outside hosts too

    def furnish(self, folders: Folders) -> None:
        """Called once, when the folders are laid out and before the environment is built."""

    def enter_step(self, number: int) -> None:
        """Called before each step. A driver inside the sandbox writes `STEP_FILE` instead."""
