"""What each handler of one plugin does on each of its hosts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from hookproof.model.coverage import Lines

Standing = Literal["works", "differs", "fails", "never fires", "not declared", "untested"]


@dataclass(frozen=True)
class HandlerSummary:
    """One handler on one host, in words that are the same on every host. Evidence gives it in `handled()`."""

    event: str
    name: str  # its script, or else its command
    # By the input, such as "`.env`": what came of it, each as a key of `EFFECTS`.
    effects: Mapping[str, frozenset[str]] = field(default_factory=dict)
    tools: Mapping[str, bool] = field(default_factory=dict)  # the host's, each with whether it fired for it
    untested: str | None = None  # why hookproof could not run it
    declared: Lines = field(default_factory=dict)
    covered: Lines = field(default_factory=dict)  # with a key for each script that it reaches


# How to say that a host has an effect which the first host lacks, and that it lacks one.
EFFECTS = {
    "block": ("it blocks", "it does not block"),
    "ask": ("the user is asked", "the user is not asked"),
    "allow": ("it approves the call", "it does not approve the call"),
    "halt": ("it ends the turn", "it does not end the turn"),
    "rewrite": ("it changes the call", "it does not change the call"),
    "context": ("its text reaches the model", "its text does not reach the model"),
    "error": ("the host reports an error", "the host reports no error"),
}


@dataclass(frozen=True)
class Cell:
    standing: Standing
    how: str = ""


@dataclass(frozen=True)
class Row:
    event: str
    name: str
    cells: Mapping[str, Cell]  # by surface


@dataclass(frozen=True)
class Comparison:
    """For a plugin on several hosts. A handler is held against the first that runs it with no error."""

    path: str
    surfaces: Sequence[str]
    rows: Sequence[Row]
