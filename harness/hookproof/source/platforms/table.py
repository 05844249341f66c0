"""The table of what each system lacks, and the gaps that one command falls into."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from hookproof_fixtures import ROOT

System = Literal["macos", "linux", "unix"]  # the last is both of the others
_OF_THE_SYSTEM = re.compile(r"(?:(?:/usr)?/s?bin/)?([\w.-]+)")


@dataclass(frozen=True)
class Gap:
    what: str
    fix: str
    source: str
    example: str = ""
    programs: Sequence[str] = field(default=(), hash=False)
    arguments: str = ""
    nodes: Sequence[str] = field(default=(), hash=False)
    text: str = ""
    is_bash: bool = False
    is_silent: bool = False
    prints_first: bool = False

    @property
    def is_a_missing_program(self) -> bool:
        return bool(self.programs) and not (self.arguments or self.is_bash)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((ROOT / "platforms.toml").read_text(encoding="utf-8"))


@cache
def gaps(system: System) -> list[Gap]:
    return [Gap(**{"is_bash": "nodes" in row, **row}) for row in _table()[system]]


@cache
def programs_with_gaps(system: System) -> frozenset[str]:
    with_options = _table()["options"] if system == "macos" else ()
    return frozenset({*with_options, *(name for gap in gaps(system) for name in gap.programs)})


def gaps_of_call(system: System, words: Sequence[str]) -> Iterator[tuple[Gap, str]]:
    """Each with the text that falls into it. A program with a path of its own is not the system's."""
    named = _OF_THE_SYSTEM.fullmatch(words[0])
    known_names = programs_with_gaps(system)
    if (program := words[0] if words[0] in known_names or not named else named[1]) not in known_names:
        return
    joined = "".join(f"\n{word[:2000]}" for word in words[1:]) + "\n"
    for gap in gaps(system):
        if program in gap.programs and (found := re.search(gap.arguments, joined)):
            yield gap, found[1].replace("\n", " ") if found.groups() else "" if gap.arguments else program
    known = _table()["options"].get(program) if system == "macos" else None
    if known and (option := _refused_option(known, words[1:])):
        fix = known.get("fix", "use only the options that POSIX gives it")
        yield Gap(f"`{program}` has no `{{}}`", fix, known["source"]), option


def _refused_option(known: dict[str, Any], arguments: Sequence[str]) -> str | None:
    """As getopt reads them."""
    words = iter(arguments)
    for word in words:
        if word == "--" or not (word.startswith("-") or known.get("permutes")):
            break
        if long := re.match(r"--([a-z][\w-]*)", word):
            if not any(name.startswith(long[1]) for name in f"help version {known.get('long', '')}".split()):
                return long[0]
        elif short := re.match(r"-([A-Za-z\d]+)", word):
            for index, letter in enumerate(short[1], 2):
                if letter not in known["short"]:
                    return f"-{letter}"
                if f"{letter}:" in known["short"]:
                    if index == len(word) and f"{letter}::" not in known["short"]:
                        next(words, None)
                    break
    return None
