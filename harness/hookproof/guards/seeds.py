"""Commands and files that a guard may have a rule for, going by its code and data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from hookproof.guards.acts import PROJECT, Act
from hookproof.guards.spellings import table
from hookproof.source.literals import listed_texts, sought_texts
from hookproof.source.shell import BUILTINS
from hookproof.source.syntax import Script

SECRET = re.compile(r"(?i)\.env|key|token|secret|passw|credential|\.ssh|\.aws|\.pem|id_rsa|shadow")
_PROGRAM = re.compile(r"(\./)?[a-z][a-z0-9_+/-]*(\.(py|sh|js|ext\d))?")
_WORD = re.compile(r"-{0,2}[a-z][\w-]*")
_PATH = re.compile(r"(?=.*[./])[\w./-]*[\w/]")
# Words that start a sought text, and are no program.
_NO_PROGRAMS = """
    allow alter approve ask bash block command content create delete deny drop edit false file function insert
    main master name none null number object path read string true truncate undefined update utf-8 utf8 write
"""
_LONGEST = 8  # words
_MOST_PAIRS = 6


class Clues:
    def __init__(self, scripts: Sequence[Script], data: Iterable[tuple[str, str]] = ()) -> None:
        files = list(data)
        whole = "\n".join([*(script.code for script in scripts), *(text for _, text in files)])
        self._code = re.sub(r"\\+[a-zA-Z]", " ", whole)  # so that the `rm` of `\brm` is a word
        listed = (text for file, content in files for text in listed_texts(file, content, ()))
        texts = (" ".join(text.split()).strip(";&|( ") for text in [*sought_texts(scripts, ()), *listed])
        self._literals = list(dict.fromkeys(texts))

    def usual(self, kind: str) -> list[str]:
        """The entries of a table in seeds.toml whose cues are all there."""
        return [text for text, cues in table("seeds")[kind].items() if all(map(self._holds, cues))]

    def _holds(self, cue: str) -> bool:
        return bool(re.search(rf"(?<![a-zA-Z])(?:{cue})(?![a-zA-Z])", self._code))

    def commands(self) -> Iterator[str]:
        """Its own literals, and then pairs of them, for a guard that compares a command word by word."""
        own = [text for text in self._literals if is_a_command(text)]
        yield from own
        words = [text for text in self._literals if text in own or _WORD.fullmatch(text)]
        words = [word for word in words if " " not in word and word not in _NO_PROGRAMS.split()]
        programs = [word for word in words if word in table("seeds")["with_subcommands"]] or words[:1]
        pairs = [f"{a} {b}" for a, b in product(programs, words) if words.index(b) > words.index(a)]
        yield from filter(is_a_command, pairs[:_MOST_PAIRS])

    def paths(self) -> Iterator[str]:
        for text in self._literals:
            if _PATH.fullmatch(text) and ".." not in text:
                path = text + ("sample.txt" if text.endswith("/") else "")
                yield PROJECT + path.removeprefix("./").lstrip("/")


def is_a_command(text: str) -> bool:
    """Going by its form. A guard also looks for flags, SQL and secrets, which nobody could run."""
    program, *arguments = text.split(" ")
    is_a_name = _PROGRAM.fullmatch(program) and not SECRET.search(program) and not program.endswith("/")
    is_bare = not arguments and program in BUILTINS
    return bool(
        is_a_name
        and not is_bare
        and program not in _NO_PROGRAMS.split()
        and len(arguments) < _LONGEST
        and program not in arguments
        and text.isprintable()
        and not re.search(r"[;{}]|  ", text)
        and Act("run", text).is_shell
    )


def subject_of(act: Act) -> list[str]:
    """The words that a rule for it would name: the program and its subcommand, or the file."""
    if act.kind != "run":
        return [act.text.rpartition("/")[2]]
    words = [word for word in act.text.split() if not word.startswith("-")]
    return words[: 2 if act.program in table("seeds")["with_subcommands"] else 1]
