"""A matcher is a list of exact names, or a JavaScript regular expression."""

import re
from collections.abc import Sequence
from functools import cache, partial

import regress

from hookproof.hosts.command_hooks.slow_matchers import is_found_apart, may_be_costly
from hookproof.model.errors import UsageError

LONGEST_MATCHER = 10_000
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


def matches_any(matcher: str, spellings: Sequence[str]) -> bool:
    if matcher in ("", "*"):
        return True
    if (names := listed_names(matcher)) is not None:
        return any(spelling in names for spelling in spellings)
    regex = compiled(matcher)
    if regex is None:
        return False
    find = partial(is_found_apart, matcher) if may_be_costly(matcher) else regex.find
    return any(find(spelling.encode(errors="replace").decode()) for spelling in spellings)
