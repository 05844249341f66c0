"""Where a scenario is played."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Process:
    pid: int
    argv: tuple[str, ...]
    notes: str  # HOOKPROOF_NOTES in its environment, which names the run that started it


class Usage(NamedTuple):
    cpu_seconds: float  # with that of the children that they have waited for
    is_runnable: bool | None  # whether a thread runs, or waits for a core or the disk; None if unknown


class Sandbox(ABC):
    is_confined: bool
    world: Path  # the folder that it can write in

    @abstractmethod
    def spawn(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path, fds: Sequence[int]) -> int:
        """Start a command in its own session. `fds` are its three streams and a pipe for its exit status."""

    @abstractmethod
    def signal(self, group: int, number: int) -> None: ...

    def signal_process(self, pid: int, number: int) -> None:
        """To one process, and not to its group."""
        self.signal(-pid, number)

    @abstractmethod
    def bind(self, port: int = 0) -> socket.socket:
        """A socket on the sandbox's loopback. It is bound inside and passed out."""

    @abstractmethod
    def open_folder(self, path: str) -> int:
        """A descriptor of that folder as the sandbox has it. It stays readable after the sandbox ends."""

    @abstractmethod
    def end_processes(self) -> None: ...

    @abstractmethod
    def processes(self, *, if_more_than: int = 0) -> list[Process]:
        """Everything that hooks have started and that still runs. A list is costly, and a count is not."""

    @abstractmethod
    def usage(self, pid: int | None = None) -> Usage:
        """Of every process, or of those that come from one `spawn`. Safe from any thread."""

    @abstractmethod
    def bytes_read(self) -> int:
        """By all its processes so far, or 0 where the system does not say."""

    @abstractmethod
    def is_busy(self) -> bool:
        """Whether any process is running, or waiting for a core or the disk."""
