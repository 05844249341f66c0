"""The folder where the manager keeps everything, and the lock that gives it one manager at a time."""

import fcntl
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from cortex_ref.memory.errors import Unavailable

VARIABLE = "CORTEX_PRISM_HOME"

SOCKET = "supervisor.sock"  # always reached from within its folder, since a socket's path must be short
GREETING = {"protocol": 1}


@dataclass(frozen=True)
class PrismHome:
    path: Path
    variable: str = VARIABLE  # what the user sets to move it

    def mark_of(self, plugin: str) -> str:
        """What tells that plugin's processes from those of other plugins and homes."""
        return f"{plugin} in {self.path}"

    @classmethod
    def at(cls, path: str | Path | None, environment: Mapping[str, str]) -> "PrismHome":
        return cls(Path(path or environment.get(VARIABLE) or "~/.cortex/prism-ref").expanduser().resolve())

    def data(self, plugin: str) -> Path:
        return self.path / "data" / quote(plugin, safe="@")

    def trail(self, plugin: str) -> Path:
        return self.path / "audit" / f"{quote(plugin, safe='@')}.jsonl"

    def lock(self) -> BinaryIO | None:
        """None while another manager has it. It is held until the file is closed."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            file = (self.path / "lock").open("ab")
        except OSError as error:
            raise Unavailable(f"cannot use {self.path}: {error.strerror}; set {self.variable}") from None
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file
