"""A plugin's code, as each suite hands it to the contracts that read it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hookproof.source.syntax import Script


@dataclass(frozen=True)
class Program:
    """The scripts that one handler or server can reach."""

    scripts: Sequence[Script]
    shown: Callable[[str], str] = str  # a script's file, as findings and coverage name it
    is_for_bun: bool = False
