"""Small helpers for the wording of messages."""

import json
import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches


def squash(name: str) -> str:
    """A name without its case and separators, so that `toolName` equals `tool_name`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def closest(name: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    by_squashed = {squash(candidate): candidate for candidate in known}
    near = get_close_matches(squash(name), by_squashed, n=1, cutoff=cutoff)
    return by_squashed[near[0]] if near else None


def only_near(name: str, known: Iterable[str]) -> str | None:
    """The one name that it is a slip for: in case and separators, or in a letter, or two of a long name."""

    def slips(other: str) -> int:
        blocks = SequenceMatcher(None, squash(name), squash(other)).get_matching_blocks()
        return max(len(squash(name)), len(squash(other))) - sum(block.size for block in blocks)

    counts = {other: slips(other) for other in known}
    most = 0 if 0 in counts.values() else (len(name) >= 4) + (len(name) >= 10)
    near = [other for other, count in counts.items() if count <= most]
    return near[0] if len(near) == 1 and near != [name] else None


def suggestion(name: str, known: Iterable[str]) -> str:
    near = closest(name, known, 0.75)  # which two swapped letters of four still reach
    return f" (did you mean `{near}`?)" if near else ""


def ends_of(text: str, limit: int) -> str:
    """A text with its middle taken out, if it is longer than `limit`."""
    if len(text) <= limit:
        return text
    return (
        f"{text[: limit // 2]}\n\n... [{len(text) - limit} characters truncated] ...\n\n{text[-limit // 2 :]}"
    )


def excerpt(text: str, limit: int = 160) -> str:
    """The start of a text, on one line."""
    flat = " ".join(text[: limit * 8].split())
    return flat if len(flat) <= limit else flat[: limit - 3] + "..."


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
