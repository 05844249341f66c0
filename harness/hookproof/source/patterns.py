"""Texts that a regular expression matches."""

import importlib
import re
import warnings
from typing import Any

MOST_EXAMPLES = 8
_POSIX_CLASSES = {
    "space": r"\s",
    "blank": r" \t",
    "alnum": "a-zA-Z0-9",
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "xdigit": "0-9a-f",
}
_CATEGORIES = {"DIGIT": "1", "SPACE": " ", "WORD": "a", "NOT_DIGIT": "a", "NOT_SPACE": "a", "NOT_WORD": " "}
_FILLERS = " ax1-"

# Python's own parser. It has no public name, and no library turns patterns into examples deterministically.
_parser: Any = importlib.import_module("re._parser")


def examples(pattern: str) -> list[str]:
    """One text for each alternative, as far as the limit allows. Empty if the pattern does not parse."""
    pattern = re.sub(r"\[:(\w+):\]", lambda match: _POSIX_CLASSES.get(match[1], "a"), pattern)
    pattern = re.sub(r"\(\?<(?=\w)", "(?P<", re.sub(r"\\[<>]", "", pattern))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(dict.fromkeys(_sequence(_parser.parse(pattern))))
    except (re.error, RecursionError, OverflowError, ValueError):
        return []


def _sequence(items: Any) -> list[str]:
    choices = [_item(str(kind), value) for kind, value in items]
    widest = max(map(len, choices), default=1)
    # Walking all the choices in step uses every alternative once, without their combinations.
    in_step = range(min(widest, MOST_EXAMPLES))
    return ["".join(options[index % len(options)] for options in choices)[:2000] for index in in_step]


def _item(kind: str, value: Any) -> list[str]:
    match kind:
        case "LITERAL":
            return [chr(value)]
        case "NOT_LITERAL":
            return ["y" if chr(value) == "x" else "x"]
        case "ANY":
            return ["x"]
        case "IN":
            return [_member(value)]
        case "BRANCH":
            return [example for branch in value[1] for example in _sequence(branch)]
        case "SUBPATTERN":
            return _sequence(value[3])
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            return (
                [example * min(value[0], 200) for example in _sequence(value[2])]
                if value[0]
                else _gap(value[2])
            )
    return [""]


def _gap(items: Any) -> list[str]:
    """For `.*` a blank, which keeps the word boundaries around it. Other optional parts are left out."""
    return [" "] if [str(kind) for kind, _ in items] == ["ANY"] else [""]


def _member(items: Any) -> str:
    listed = []
    for kind, value in items:
        if str(kind) == "LITERAL":
            listed.append(chr(value))
        elif str(kind) == "RANGE":
            listed += map(chr, range(value[0], min(value[1], value[0] + 127) + 1))
        elif str(kind) == "CATEGORY":
            listed.append(_CATEGORIES.get(str(value).removeprefix("CATEGORY_"), "a"))
    if str(items[0][0]) == "NEGATE":
        return next((filler for filler in _FILLERS if filler not in listed), "~")
    return listed[0] if listed else "a"
