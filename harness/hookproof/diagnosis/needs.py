"""Programs and packages that a run needed, and that this machine lacks."""

import re
from dataclasses import dataclass

from hookproof.common.install_hints import install_hint


@dataclass(frozen=True)
class Need:
    name: str
    kind: str  # program, package, Python package or npm package
    hint: str
    place: tuple[str, int] | None = None  # the file and line that need it


def program_need(name: str, place: tuple[str, int] | None = None) -> Need:
    return Need(name, "program", install_hint(name), place)


def missing_names(said: str, *patterns: re.Pattern[str]) -> list[str]:
    """What those patterns capture, each name once, in the order of the text."""
    found = sorted((m for pattern in patterns for m in pattern.finditer(said)), key=lambda m: m.start())
    return list(dict.fromkeys(name for match in found for name in match.groups() if name))


def gives_up_over(program: str, stderr: str) -> bool:
    """Whether a script's first words are its own complaint that the program is missing."""
    says_so = r"not (found|installed|available|on)|required|missing|needs?|install"
    return any(
        re.search(rf"\b{re.escape(program)}\b", line) and re.search(says_so, line, re.IGNORECASE)
        for line in stderr.splitlines()[:3]
    )
