"""Whether a matcher selects a value. Each event has one kind of matcher.

names-or-regex        exact names between | or commas, or else a JavaScript regex that is searched for
names-or-rust-regex   exact names between |, or else a regex with Rust's syntax that is searched for
regex                 a JavaScript regex that is searched for
whole-regex-or-star   a regex that matches the whole value, or * for any
whole-regex           the same, but * alone is an error
exact                 one value
"""

import re
from collections.abc import Sequence
from functools import cache, partial

import regress

from hookproof.hosts.command_hooks.slow_matchers import is_found_apart, may_be_costly
from hookproof.model.errors import UsageError

LONGEST_MATCHER = 10_000
USUAL = "names-or-regex"
_NAME_LIST = re.compile(r"[\w|, -]+", re.ASCII)


def listed_names(matcher: str) -> list[str] | None:
    """The exact names in a matcher, or None where it is a regular expression."""
    if not _NAME_LIST.fullmatch(matcher):
        return None
    return [name.strip() for name in re.split(r"[|,]", matcher) if name.strip()]


@cache
def compiled(matcher: str) -> regress.Regex | None:
    """With JavaScript's syntax, which differs from Python's. None where it is invalid."""
    if len(matcher) > LONGEST_MATCHER:
        raise UsageError(f"a matcher that is a regular expression may have {LONGEST_MATCHER:,} characters")
    try:
        return regress.Regex(matcher)
    except (regress.RegressError, UnicodeError):
        return None


def _as_javascript(matcher: str, kind: str) -> str | None:
    """None where the host refuses it."""
    if kind == "names-or-rust-regex":
        if re.search(r"\(\?<?[=!]|\\[1-9]", matcher):
            return None
        matcher = re.sub(r"^\(\?i\)(.*)", r"(?i:\1)", matcher)
    if compiled(matcher) is None:
        return None
    return f"^(?:{matcher})$" if kind.startswith("whole") else matcher


def _is_everything(matcher: str, kind: str) -> bool:
    return matcher == "" or (matcher == "*" and kind != "whole-regex")


def _exact_names(matcher: str, kind: str) -> list[str] | None:
    if kind == "names-or-rust-regex":
        return matcher.split("|") if re.fullmatch(r"[\w|]+", matcher, re.ASCII) else None
    return [matcher.strip()] if kind == "exact" else listed_names(matcher) if kind == USUAL else None


def is_invalid(matcher: str, kind: str) -> bool:
    is_a_regex = not _is_everything(matcher, kind) and _exact_names(matcher, kind) is None
    return is_a_regex and _as_javascript(matcher, kind) is None


def matches_any(matcher: str, spellings: Sequence[str], kind: str = USUAL) -> bool:
    if _is_everything(matcher, kind):
        return True
    if (names := _exact_names(matcher, kind)) is not None:
        return any(spelling in names for spelling in spellings)
    if (pattern := _as_javascript(matcher, kind)) is None or (regex := compiled(pattern)) is None:
        return False
    find = partial(is_found_apart, pattern) if may_be_costly(matcher) else regex.find
    return any(find(spelling.encode(errors="replace").decode()) for spelling in spellings)
