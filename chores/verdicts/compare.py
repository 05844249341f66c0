"""What differs between two revisions' results on one plugin."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_DURATION = re.compile(r"\d+(\.\d+)? ?m?s\b")


class Row(NamedTuple):
    contract: str
    status: str
    file: str | None
    line: int | None
    message: str
    fix: str | None
    rerun: str | None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        parts = (f"{self.status} {self.contract} {place}".strip(), self.message, self.fix, self.rerun)
        return "\n      ".join(filter(None, parts))


def differences(before: Sequence[Row], after: Sequence[Row]) -> list[str]:
    """The order of results and the durations in a message do not count."""
    old, new = (
        Counter(row._replace(message=_DURATION.sub("N s", row.message)) for row in rows)
        for rows in (before, after)
    )
    return [f"  {sign} {row}" for sign, rows in (("-", old - new), ("+", new - old)) for row in rows]
