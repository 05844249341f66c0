"""Tell a program that asks its user for a variable, a credential or set-up from one that crashes."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import bug_in, has_trace, last_words

_LONGEST_REFUSAL = 20  # lines
_VARIABLE = re.compile(r"\b(?!ERR_|CLAUDE_PLUGIN)[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")
_READS_VARIABLE = r"""(?:\benv(?:iron)?(?:\.get)?|\b[gG]etenv)(?:\.|[\[(]\s*["'`])([A-Z][A-Z0-9_]+)\b"""
_WITH_NO_DEFAULT = r"""(?!["'`]?\s*,|["'`]?[\])]?\s*(?:\|\||\?\?|or\b))"""
_ALWAYS_SET = re.compile(r"HOME|PATH|TMPDIR|LANG|CLAUDE_\w+|\w*PLUGIN_(ROOT|DATA)")
_NAMES_CODE = re.compile(r"[^\s/]*/|[\w-]+\.(m?[jt]s|cjs|py)\b|\b(module|package)\b.*")
_NAMES_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|_UR[LI]|DSN")


@dataclass(frozen=True)
class FailedStart:
    said: str
    exit: int | None
    given: Collection[str]  # the variables that had a value
    shipped: Collection[str]  # the paths of its files
    code: Sequence[str]  # the text of its scripts
    is_declared: bool  # its plugin chose the arguments, and not the user


def asked_for(said: str, given: Collection[str]) -> str | None:
    """The variable or credential that the program says it lacks."""
    # A trace's indented lines quote code, and so do very long ones.
    lines = (line for line in said.splitlines() if not (line.startswith("  ") and has_trace(said)))
    asking = [line for line in lines if len(line) < 400 and patterns.ASKS.search(line) and not bug_in(line)]
    return _named_in(asking, _VARIABLE.findall("\n".join(asking)), given)


def needed_to_start(start: FailedStart) -> str | None:
    """What a program that gave no answer lacks: by its words, or else by how it ended and what it reads."""
    said, exit, given, last = start.said, start.exit, start.given, last_words(start.said)
    if bug_in(last) or patterns.BAD_SYNTAX.search(said):
        # Whatever it said before, it crashed, though maybe on the line that reads a variable.
        is_of_nothing = patterns.EMPTY_VALUE.search(last)
        return _first_unset(re.findall(_READS_VARIABLE, said), given) if is_of_nothing else None
    if _names_shipped_file(start, last):
        return None
    if what := asked_for(said, given) or (None if exit is None else _hinted_at(said, given)):
        return what
    read = [name for code in start.code for name in re.findall(_READS_VARIABLE + _WITH_NO_DEFAULT, code)]
    if named := [name for name in read if re.search(rf"\b{name}\b", last)]:
        return _first_unset(named, given)
    if not exit or exit < 0 or has_trace(said) or len(said.strip().splitlines()) > _LONGEST_REFUSAL:
        return None
    if patterns.NOT_SET_UP.search(said) and not patterns.ABOUT_OWN_CODE.search(last.removeprefix("Error:")):
        return "its set-up"
    if last and not _is_deliberate(start, last):
        return None
    return _first_unset(filter(_NAMES_SECRET.search, read), given) or ("its set-up" if last else None)


def _hinted_at(said: str, given: Collection[str]) -> str | None:
    parting = [last_words(said)] if has_trace(said) else said.splitlines()[-_LONGEST_REFUSAL:]
    lines = [line for line in parting if len(line) < 400 and patterns.MAY_ASK.search(line)]
    return _named_in(lines, list(filter(_NAMES_SECRET.search, _VARIABLE.findall("\n".join(lines)))), given)


def _named_in(lines: list[str], variables: list[str], given: Collection[str]) -> str | None:
    if variables:
        return _first_unset(variables, given)
    is_credential = any(patterns.CREDENTIAL.search(_NAMES_CODE.sub("", line)) for line in lines)
    return "a credential" if is_credential else None


def _is_deliberate(start: FailedStart, line: str) -> bool:
    """The program's code holds these very words, so they are no caught error's."""
    line = re.sub(r"^(\[.*?\]|(?i:error|fatal):?)\s+", "", line).removesuffix("...")
    # A plugin that gives its own program the wrong arguments is broken for every user.
    if patterns.ABOUT_OWN_CODE.search(line) or (start.is_declared and re.match("usage", line, re.I)):
        return False
    words = re.findall(r"\w+", line)
    return len(words) > 1 and any(re.search(r"\W+".join(words), code) for code in start.code)


def _names_shipped_file(start: FailedStart, line: str) -> bool:
    """Then the file is there, and the program looks in the wrong place."""
    shipped = {PurePath(file).name for file in start.shipped}
    return bool(patterns.MISSING_FILE.search(line) and shipped & set(re.findall(r"[\w-]+\.\w+", line)))


def _first_unset(names: Iterable[str], given: Collection[str]) -> str | None:
    return next(
        (f"`{name}`" for name in names if name not in given and not _ALWAYS_SET.fullmatch(name)), None
    )
