"""Find the report files on a command line that may not parse."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

SWITCHES = (
    "-v",
    "--verbose",
    "--strict",
    "--pedantic",
    "--deep",
    "--fix",
    "--diff",
    "--watch",
    "--update-snapshots",
)  # what follows one of these is a PATH

_HELP = re.compile(r"-v*h|--he(lp?)?")
_FORMAT = re.compile(r"text|json|junit|sarif|github|html|cobertura")


def files_named(argv: Sequence[str]) -> Iterator[str]:
    """Whatever could be meant as a file to write: the value of any flag, since the flag may be mistyped."""
    words = list(takewhile(lambda word: word != "--", argv))
    if any(map(_HELP.fullmatch, words)):
        return
    for before, word in pairwise(["", *words]):
        is_flag = before.startswith("-") and before not in SWITCHES and "=" not in before
        is_value = is_flag or _FORMAT.fullmatch(before.rstrip("=").rpartition("=")[2])
        separators = "[=:]" if is_value or word.startswith("-") else "="
        starts = [0] * bool(is_value) + [found.end() for found in re.finditer(separators, word)]
        yield from (os.path.expanduser(word[start:]) for start in starts)
