"""A likely value for a key that no condition pins down."""

import re
from collections.abc import Sequence
from typing import Any

from hookproof.fakes.planted_files import SESSION
from hookproof.source.flow.origins import ENTRY, ITEM

# By the last word of its name
_LIKELY: dict[str, Any] = {
    r"session(_id)?|sid": SESSION,
    r"at|date|started|updated|created": "<now-iso>",
    r"time|timestamp|ts|epoch": "<now>",
    r"max\w*|limit|threshold|budget": 5,
    r"\w*count(er)?|iterations?|attempts?|retries|total\w*|tokens|index|slot|n": 1,
    r"level|pct|percent|seconds|ms|version": 1,
    r"enabled?|active|(is|has)_\w+": True,
    r"cwd|dir|root|directory|project_path": "<project>",
    r"file|path": "README.md",
}


def guessed(keys: Sequence[str], use: str) -> Any:
    name = next((key for key in reversed(keys) if key not in (ITEM, ENTRY)), "")
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name.removesuffix(".txt")).lower()
    value = next((value for end, value in _LIKELY.items() if re.search(rf"(^|[_.])({end})$", name)), "sample")
    if use == "number" and not isinstance(value, int):
        return "<now>" if str(value).startswith("<now") else 1
    return "<now-iso>" if use == "date" else value
