"""What a comparison asks of the world, for it to come out one way."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

from hookproof.source.flow.origins import ITEM, Origin, below, literals, outside, texts, used_as
from hookproof.source.patterns import examples

_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "!=": "==", ">=": "<", "<=": ">"}
_OTHERS = {"true": False, "false": True}
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_MOST_ORIGINS = 3  # of one value, that are all changed


class Want(Enum):
    SOMETHING = auto()
    NOTHING = auto()
    OTHER = auto()  # than what it is compared with
    MALFORMED = auto()


@dataclass(frozen=True)
class Demand:
    origin: Origin
    value: Any  # a constant, a `Want`, or the origin that it must equal
    is_part: bool = False  # of a longer text


@dataclass(frozen=True, eq=False)
class Branch:
    """One way out of a condition."""

    file: str
    line: int  # of the condition
    spans: Sequence[range]  # the lines that run only then
    ask: Callable[[], list[Demand]] = field(repr=False)

    @cached_property
    def demands(self) -> list[Demand]:
        return list(dict.fromkeys(self.ask()))


def each(origins: Sequence[Origin], value: Any, *, is_part: bool = False) -> list[Demand]:
    chosen = outside(origins)[:_MOST_ORIGINS]
    if filtered := next((origin for origin in chosen if origin.selected), None):
        is_empty = value is Want.NOTHING or (filtered.use == "length" and as_number(value) == 0)
        filters = [
            Demand(replace(filtered, keys=keys, use="", selected=()), Want.OTHER if is_empty else wanted)
            for keys, wanted in filtered.selected
        ]
        if is_empty or filtered.use == "length" or value is Want.SOMETHING:
            return filters
        return [*(Demand(origin, value, is_part) for origin in chosen[:1]), *filters]
    return [Demand(origin, value, is_part) for origin in chosen]


def is_set(origins: Sequence[Origin], truth: bool) -> list[Demand]:
    return each(origins, Want.SOMETHING if truth else Want.NOTHING)


def either_or_both(first: list[Demand], second: list[Demand], truth: bool, *, is_and: bool) -> list[Demand]:
    """`a and b` is made to fail by `b`, since `a` mostly asks only whether there is a value at all."""
    if truth == is_and:
        return [*first, *second]
    return (second or first) if is_and else (first or second)


def compares(left: Sequence[Origin], operator: str, right: Sequence[Origin], truth: bool) -> list[Demand]:
    operator = operator if truth else _OPPOSITES[operator]
    is_constant = bool(literals(left)) and not literals(right) and not outside(left)
    if is_constant or (
        not _can_change(left) and (_can_change(right) or (outside(right) and not outside(left)))
    ):
        left, right, operator = right, left, _MIRRORED.get(operator, operator)
    if operator in _MIRRORED:
        return [*_ordered(left, operator, right)]
    values = [value for value in literals(right) if value not in (None, "")]
    sent = [origin for origin in right if origin.kind == "input"]
    if not values and not outside(right):
        return is_set(left, operator == "!=") if literals(right) else []
    if operator == "!=":
        return each(left, _OTHERS.get(str(values[0]).lower(), Want.OTHER) if values else Want.OTHER)
    if sent or values:
        return each(left, sent[0] if sent and _can_change(left) else (values or [Want.SOMETHING])[0])
    return [*each(left, "sample"), *each(right, "sample")]


def _can_change(origins: Sequence[Origin]) -> bool:
    return any(origin.kind != "input" for origin in outside(origins))


def _ordered(left: Sequence[Origin], operator: str, right: Sequence[Origin]) -> Iterator[Demand]:
    """A counter goes just past its threshold, and a time stamp is fresh or long past."""
    is_less = operator.startswith("<")
    if clock := next((origin for origin in (*left, *right) if origin.kind == "clock"), None):
        is_fresh = is_less == (clock in left) and len(left) > 1  # as in `now - then < limit`
        stamps = [
            o for o in (left if len(left) > 1 else [*left, *right]) if o.kind == "file" and o.use != "exists"
        ]
        is_fresh = is_fresh or (len(left) == 1 and is_less == (clock in left))
        for origin in stamps[:_MOST_ORIGINS]:
            unit = "-iso" if origin.use == "date" else "-ms" * (clock.name == "ms")
            yield Demand(origin, f"<{'now' if is_fresh else 'long-ago'}{unit}>")
        return
    limits = [number for value in literals(right) if (number := as_number(value)) is not None]
    limit = max(limits, default=3)
    yield from each([origin for origin in right if not limits or origin.kind == "file"], limit)
    if limits and not is_less and not outside(left):  # perhaps it counts its own runs
        left = [Origin("count")]
    yield from each(left, limit if "=" in operator else limit - 1 if is_less else limit + 1)


def as_number(value: object) -> float | None:
    with suppress(ValueError, OverflowError):
        if type(value) in (int, float, str) and abs(number := float(str(value))) < 1e15:
            return int(number) if number == int(number) else number
    return None


def is_among(needle: Sequence[Origin], haystack: Sequence[Origin], truth: bool) -> list[Demand]:
    """For `in` and `includes`, which look in a text, a list or a mapping."""
    if literals(haystack) and outside(needle):
        return compares(needle, "==", [origin for origin in haystack if origin.kind == "literal"], truth)
    if not truth:
        return []
    if words := texts(needle):
        return each(haystack, words[0], is_part=True)
    sent = [origin for origin in (*needle, *haystack) if origin.kind == "input"]
    stored = below([o for o in haystack if o.kind != "input"], ITEM) or [
        o for o in needle if o.kind != "input"
    ]
    return each(stored, sent[0]) if sent else []


def matches(subject: Sequence[Origin], patterns: Sequence[str], truth: bool) -> list[Demand]:
    found = [example for pattern in patterns[:1] for example in examples(pattern.replace("\\|", "|"))]
    if not found or not found[0].strip():
        return []
    if found[0].isdigit():
        stored = [origin for origin in subject if origin.kind != "input"]
        return each(used_as("number", stored), Want.SOMETHING) if truth else each(stored, "other")
    # What picks a key, as `^active: true` does, has found that key already.
    value = re.sub(r"""^\W*[\w-]+"?\s*[:=]\s*"?|"$""", "", found[0]).strip() or Want.SOMETHING
    if any(origin.keys[-1:] == tuple(re.findall(r"[\w-]+", found[0])[:1]) != () for origin in subject):
        return each(subject, value if truth else Want.OTHER)
    return each(subject, found[0], is_part=True) if truth else []


def fits_glob(subject: Sequence[Origin], glob: str, truth: bool) -> list[Demand]:
    if not truth:
        return each(subject, Want.OTHER if glob else Want.SOMETHING)
    example = re.sub(r"\[(\w)[^\]]*\]", r"\1", re.sub(r"\[[!^][^\]]*\]", "x", glob))
    example = re.sub(r"^\*(?=[./])|(?<=[./])\*$", "sample", example).strip("*").replace("*", " ")
    return each(subject, example or (Want.OTHER if glob else Want.NOTHING), is_part="*" in glob)


def malformed(origins: Sequence[Origin]) -> list[Demand]:
    documents = [replace(origin, keys=(), use="") for origin in origins if origin.syntax == "json"]
    return each(list(dict.fromkeys(documents))[:1], Want.MALFORMED)
