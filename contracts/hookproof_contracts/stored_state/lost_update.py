"""Tell a lost update from a value that the last writer is meant to win."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

_CHANGES_BY_ITSELF = re.compile(
    r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?|\d\d:\d\d(:[\d.]+)?|\b[\da-f]{8}-[\da-f-]{27}|\d{9,}(\.\d+)?|toolu_\w+"
)
_NUMBER = re.compile(r"(?<![\w.])\d{1,8}(?![\w.])")
_ENTRIES = "the number of entries"


def without_times(text: str) -> str:
    """And without ids, which also differ from run to run."""
    return _CHANGES_BY_ITSELF.sub("0", text)


def lost_update(start: str, other: str, in_turn: str, alone: str, overlapped: str) -> str | None:
    """What is lost, in words. Each argument is the file's text.

    From `start`, the other run leaves `other`, and the held one after it leaves `in_turn`. The held run
    leaves `alone` by itself, and `overlapped` where the other runs between its read and its write.
    """
    texts = [values_in(text) for text in (start, other, in_turn, alone, overlapped)]
    for key in texts[2]:
        first, others, both, own, got = (values.get(key) for values in texts)
        if others == first or got != own or got == both:
            continue
        numbers = [0 if value is None else value for value in (first, others, both, own)]
        adds_up = all(type(n) is int for n in numbers) and numbers[2] - numbers[3] == numbers[1] - numbers[0]
        if adds_up or (own == first and both == others):
            found = "missing" if got is None else json.dumps(got)[:40]
            return f"{key} is {found}, and not {json.dumps(both)[:40]}"
    return None


def values_in(text: str) -> dict[str, Any]:
    """Each value by a name for its place. Of a list, only the length counts, since its items move."""
    try:
        return dict(_leaves(json.loads(text), ""))
    except (ValueError, RecursionError):
        lines = without_times(text).splitlines()
    values: dict[str, Any] = {"the number of lines": len(lines)}
    seen: Counter[str] = Counter()
    for line in lines:
        seen[shape := _NUMBER.sub("N", line)[:40]] += 1
        for index, number in enumerate(_NUMBER.findall(line) if seen[shape] == 1 else ()):
            values[f"number {index + 1} in `{shape}`"] = int(number)
    return values


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        yield f"{_ENTRIES} in `{path}`" if path else _ENTRIES, len(value)
        for key, item in value.items() if isinstance(value, dict) else ():
            yield from _leaves(item, f"{path}.{without_times(key)}".lstrip("."))
    elif without_times(str(value)) == str(value):
        yield f"`{path}`" if path else "the value", value
