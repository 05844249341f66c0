"""Programs and packages that a run needed, and that this machine lacks."""

import re
from dataclasses import dataclass

from hookproof.common.install_hints import install_hint

UNPREPARED = "environment for"  # what `hookproof prepare` would fetch for a runner
OPTION = "option"  # of a plugin, for which a made-up value will not do


@dataclass(frozen=True)
class Need:
    name: str
    kind: str  # program, package, Python package, npm package, variable, OPTION or UNPREPARED
    hint: str
    place: tuple[str, int] | None = None  # the file and line that need it

    @property
    def lack(self) -> str:
        """Starts a sentence."""
        if self.kind == UNPREPARED:
            return f"The packages for `{self.name}` have not been fetched"
        if self.kind == OPTION:
            return f"The option `{self.name}` has only a made-up value"
        return f"The {self.kind} `{self.name}` is missing here"


def program_need(name: str, place: tuple[str, int] | None = None) -> Need:
    return Need(name, "program", install_hint(name), place)


def missing_names(said: str, *patterns: re.Pattern[str]) -> list[str]:
    """What those patterns capture, each name once, in the order of the text."""
    found = sorted((m for pattern in patterns for m in pattern.finditer(said)), key=lambda m: m.start())
    return list(dict.fromkeys(name for match in found for name in match.groups() if name))
