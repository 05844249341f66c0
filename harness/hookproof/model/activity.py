"""What a plugin's code was seen to do: how it ended, and what it sent, started and changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

Frame = tuple[str, int]


@dataclass(frozen=True)
class NotedCall:
    """A program that a hook started, or tried to start."""

    argv: tuple[str, ...]
    stdin: str | None = None
    frames: tuple[Frame, ...] = ()


class Ending(StrEnum):
    EXITED = "exited"
    NOT_STARTED = "not started"
    OUT_OF_TIME = "out of time"
    FLOODED = "output limit"
    FORKED = "process limit"
    ABANDONED = "abandoned"


@dataclass(frozen=True)
class Completed:
    stdout: str = ""
    stderr: str = ""
    exit: int | None = 0  # negative for a signal; None where it never started
    ending: Ending = Ending.EXITED
    seconds: float = 0
    read_stdin: bool = True
    ignored_sigterm: bool = False
    held_streams: bool = False
    starved: float = 0  # of its `seconds`, those spent waiting for a core
    cpu_seconds: float = 0  # known only for one that was stopped


@dataclass(frozen=True)
class Request:
    method: str
    host: str
    port: int
    target: str  # path and query
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""
    secure: bool = False


@dataclass(frozen=True)
class Connection:
    host: str
    port: int
    deadline: float | None = None  # seconds; None for never, 0 for unknown
    frames: tuple[Frame, ...] = ()


@dataclass(frozen=True)
class Change:
    path: Path
    kind: str  # created, changed or deleted
    is_folder: bool
