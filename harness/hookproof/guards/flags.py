"""The same flags, written another way."""

import re
from collections.abc import Iterator, Mapping, Sequence

Synonyms = Sequence[Sequence[str]]


def respelled(command: str, table: Mapping[str, Synonyms]) -> Iterator[tuple[str, str]]:
    """Each with what sets it apart. Flags that the table lacks stay as they are."""
    program = next((name for name in table if command.startswith(f"{name} ")), None)
    if program is None:
        return
    words = re.findall(r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|\S)+""", command.removeprefix(program))
    given, rest = _split(words, table[program])
    if not given:
        return
    short, long = ([_form(flag, table[program], dashes) for flag in given] for dashes in (1, 2))
    forms = [
        ("flags in another order", [*_joined(given[::-1]), *rest]),
        ("short flags", [*_joined(short), *rest]),
        ("separate flags", [*given, *rest]),
        ("long flags", [*long, *rest]),
    ]
    # Only git takes flags after operands on every system.
    if program.startswith("git ") and rest and "--" not in rest and not rest[-1].startswith("-"):
        forms.insert(2, ("flags at the end", [*rest, *_joined(given)]))
    for how, form in forms:
        yield how, " ".join([program, *form])


def _split(words: Sequence[str], synonyms: Synonyms) -> tuple[list[str], list[str]]:
    """The known flags, one by one, and the other words."""
    known = {flag for group in synonyms for flag in group}
    given: list[str] = []
    rest: list[str] = []
    for word in words:
        flags = [f"-{letter}" for letter in word[1:]] if re.fullmatch(r"-\w+", word) else [word]
        may_be_a_value = "--" in rest or (bool(rest) and rest[-1].startswith("-"))
        if known.issuperset(flags) and not may_be_a_value:
            given += flags
        else:
            rest.append(word)
    return given, rest


def _form(flag: str, synonyms: Synonyms, dashes: int) -> str:
    group = next(group for group in synonyms if flag in group)
    return next((form for form in group if form.startswith("--") == (dashes == 2)), flag)


def _joined(flags: Sequence[str]) -> list[str]:
    letters = "".join(flag[1:] for flag in flags if not flag.startswith("--"))
    return [*([f"-{letters}"] if letters else []), *(flag for flag in flags if flag.startswith("--"))]
