"""Compare a text, or JSON data, with what an author expects of it."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from hookproof.common.words import excerpt
from hookproof.scenarios.written import Table, listed
from hookproof.scenarios.yaml_file import as_text


def quoted(value: object, limit: int = 300) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False, default=str), limit)


def fits_glob(pattern: str, text: str) -> bool:
    """Only `*` is special, since URLs and arguments often hold `?` and brackets."""
    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def rules_of(expected: Any) -> Table:
    return (
        expected
        if isinstance(expected, dict)
        else {}
        if isinstance(expected, bool)
        else {"contains": expected}
    )


def unmet(expected: Any, spellings: Sequence[str]) -> Iterator[str]:
    """Each completes "expected ...". `spellings` are one text, such as a body before and after decoding."""
    texts, rules = [text.replace("\r\n", "\n") for text in spellings], rules_of(expected)
    if isinstance(expected, bool) and expected != any(text.strip() for text in texts):
        yield "something" if expected else "nothing"
    for piece in _pieces(rules, "contains"):
        if not any(piece in text for text in texts):
            yield f"a text with {quoted(piece)}"
    yield from excluded(expected, texts)
    if "equals" in rules and as_text(rules["equals"]).strip() not in map(str.strip, texts):
        yield f"exactly {quoted(rules['equals'])}"
    if "matches" in rules and not any(re.search(rules["matches"], text) for text in texts):
        yield f"a match for {quoted(rules['matches'])}"


def excluded(expected: Any, spellings: Sequence[str]) -> Iterator[str]:
    for piece in _pieces(rules_of(expected), "excludes"):
        if any(piece in text for text in spellings):
            yield f"no {quoted(piece)}"


def _pieces(rules: Table, key: str) -> list[str]:
    """A block of YAML ends in a line break that its author does not mean."""
    return [as_text(piece).rstrip("\n") or "\n" for piece in listed(rules.get(key, []))]


def has_fields(expected: Any, actual: Any, *, loosely: bool = False) -> bool:
    """Mappings may have more keys. Lists have the same length, and `true` is not 1.

    `loosely`, a `*` stands for any text, and null also for a key that is left out.
    """
    fits = partial(has_fields, loosely=loosely)
    if loosely and isinstance(expected, str):
        return isinstance(actual, str) and fits_glob(expected, actual)
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            (loosely or key in actual) and fits(value, actual.get(key)) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(fits, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data, with `change` applied to every text in it."""
    if isinstance(value, dict):
        return {change(key): each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
