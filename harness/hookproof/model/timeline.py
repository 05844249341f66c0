"""What happened in a scenario, in terms that fit every host. The HTML report draws it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Handling:
    """One handler's part in a moment."""

    command: str
    ending: str  # such as "exit 0", "threw" or "not run"
    went_wrong: bool = False
    stdout: str = ""
    stderr: str = ""
    note: str = ""  # its error, or why it did not run
    seconds: float | None = None
    rerun: str | None = None  # a result with the same `rerun` is shown with this moment


@dataclass(frozen=True)
class Moment:
    """One event or request, and what came of it."""

    event: str
    input: str = ""
    handlers: Sequence[Handling] = ()
    effect: str = ""
    model: Sequence[str] = ()
    user: Sequence[str] = ()
    network: Sequence[str] = ()
    dropped: Sequence[tuple[str, str]] = ()  # each text, and why


@dataclass(frozen=True)
class Timeline:
    name: str  # a result whose contract id is this name is shown with it
    moments: Sequence[Moment]
    setting: str = ""  # what is unusual about its world
