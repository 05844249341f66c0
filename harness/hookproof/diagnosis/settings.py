"""Find by experiment which unset variables a program lacks: run it again, with made-up values."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from hookproof.diagnosis.crashes import has_trace, last_words

MOST_SUSPECTS = 12
_MOST_ROUNDS = 4  # a program may ask for one variable after another
_VARIABLE = re.compile(r"\b(?!ERR_)[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_READ = r"""(?:\benv(?:iron)?(?:\.get)?|\b[gG]etenv)(?:\??\.|[\[(]\s*["'`])([A-Z][A-Z0-9_]+)\b"""
_READ_BY_SHELL = r"(?<![\w\\])\$\{?([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b(?!:?[-=][^}])"
_HAS_DEFAULT = r"""["'`]?[\])]?\s*(?:,|\|\||\?\?|or\b)\s*(?:["'`][^"'`]|\d)"""
_NOT_THE_USERS = re.compile(
    r"HOME|PATH|TMPDIR|LANG|(CLAUDE|HOOKPROOF|XDG|BASH|LD)_\w+|\w*PLUGIN_(ROOT|DATA)|\w+_PROXY|NODE_OPTIONS"
)
_LOOKS_AT_THE_MACHINE = re.compile(
    r"\b(homedir|expanduser|which|uname|platform)\b|Path\.home|\bHOME\b|~/|command -v|\bXDG_"
)
_VALUES = {
    r"UR[LI]|ENDPOINT|DSN": "https://made-up.invalid",
    r"HOST": "made-up.invalid",
    r"PORT|TIMEOUT|ID|ENABLED?": "1",
    r"DIR|PATH|ROOT|HOME": ".",
}


@dataclass(frozen=True)
class Attempt:
    """How one run ended."""

    got_on: bool  # it did the work, or came as far as something else that this machine lacks
    exit: int | None
    said: str

    @property
    def ending(self) -> tuple[int | None, str]:
        return self.exit, re.sub(r"\d+", "0", last_words(self.said))


def made_up(names: Iterable[str]) -> dict[str, str]:
    def value(name: str) -> str:
        return next((v for end, v in _VALUES.items() if re.search(rf"(^|_)({end})$", name)), "made-up")

    return {name: value(name) for name in names}


def read_without_default(code: Iterable[str]) -> list[str]:
    reads = re.compile(rf"{_READ}(?!{_HAS_DEFAULT})|{_READ_BY_SHELL}")
    return list(dict.fromkeys(one or other for text in code for one, other in reads.findall(text)))


def lacked(
    first: Attempt, known: Sequence[str], given: Collection[str], run: Callable[[Mapping[str, str]], Attempt]
) -> list[str]:
    """`known` are the variables that its code reads or its manifest declares.

    A name in its output is only worth a try. It counts if the program then gets on, and a mere change
    of words does not do: a runtime offers `RUST_BACKTRACE`, and prints more when it has that.
    """
    attempts: dict[frozenset[str], Attempt] = {frozenset(): first}

    def having(names: Sequence[str]) -> Attempt:
        if frozenset(names) not in attempts:
            attempts[frozenset(names)] = run(made_up(names))
        return attempts[frozenset(names)]

    def unset(names: Iterable[str]) -> list[str]:
        usable = (name for name in names if name not in given and not _NOT_THE_USERS.fullmatch(name))
        return list(dict.fromkeys(usable))[:MOST_SUSPECTS]

    def named_in(said: str) -> list[str]:
        return [*(name for name in known if re.search(rf"\b{name}\b", said)), *_VARIABLE.findall(said)]

    named: list[str] = []
    for _ in range(_MOST_ROUNDS):
        if not having(named).got_on:
            named = unset([*named, *named_in(having(named).said)])
    for names in (named, unset([*named, *known])):
        if having(names).got_on:
            return _fewest(names, lambda fewer: having(fewer).got_on)
    # It may see that a value is made up. But any setting can bring a new crash on ahead of the old one.
    crashed = has_trace(first.said) or (first.exit or 0) < 0
    names = unset(name for name in known if name in named_in(first.said) or not crashed)
    if having(names).ending != first.ending:
        return _fewest(names, lambda fewer: having(fewer).ending != first.ending)
    return []


def _fewest(names: Sequence[str], suffice: Callable[[Sequence[str]], bool]) -> list[str]:
    kept = list(names)
    if suffice(kept[:1]):
        return kept[:1]
    for name in reversed(names):
        if suffice(others := [other for other in kept if other != name]):
            kept = others
    return kept


def is_in_own_words(stderr: str, code: Iterable[str]) -> bool:
    """Its code holds its last line, which is thus no other program's, and no error that it caught."""
    words = r"\W+".join(re.findall(r"\w+", re.sub(r"^(\[.*?\]|\w+:)\s+", "", last_words(stderr))))
    return bool(words) and any(re.search(words, text) for text in code)


def looks_at_the_machine(code: Iterable[str]) -> bool:
    """Then a program that refuses to start here may start for a user who has set it up."""
    return any(map(_LOOKS_AT_THE_MACHINE.search, code))
