"""A change to a plugin's file, as a finding offers it."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Edit:
    """`new` takes the place of the bytes from `start` to `end`."""

    file: str  # named as in a finding
    was: bytes | None = field(repr=False)  # the whole file when it was read; None if there was none
    start: int = 0
    end: int = 0
    new: bytes = b""
    sets_run_bit: bool = False


Edits = tuple[Edit, ...]
