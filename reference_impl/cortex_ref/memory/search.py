"""Full-text search, in which the query is words and never FTS5 syntax."""

import re

from cortex_ref.memory.database import Database
from cortex_ref.memory.fields import Record
from cortex_ref.memory.observations import Filter, from_row

WINDOW_BYTES = 1200
LEAD_CHARACTERS = 100


def matching(database: Database, query: str, only: Filter, limit: int) -> list[Record]:
    """Observations that hold every word, best (lowest `rank`) first."""
    words = [word for word in query.replace("\0", " ").split() if any(map(str.isalnum, word))]
    if not words:
        return []
    phrases = " ".join('"' + word.replace('"', '""') + '"' for word in words)
    condition, values = only.sql()
    # CROSS JOIN keeps the full-text index outermost, so the cost follows the matches.
    rows = database.rows(
        f"""SELECT observations.*, bm25(observations_fts, 4.0, 1.0) AS rank
            FROM observations_fts CROSS JOIN observations ON observations.id = observations_fts.rowid
            WHERE observations_fts MATCH ? AND {condition} ORDER BY rank, id DESC LIMIT ?""",
        phrases,
        *values,
        limit,
    )
    return [as_result(from_row(row), words) for row in rows]


def as_result(observation: Record, words: list[str]) -> Record:
    return {"rank": 0.0, **observation, "content": _window(observation["content"], words)}


def _window(content: str, words: list[str]) -> str:
    if len(content.encode()) <= WINDOW_BYTES:
        return content
    first = re.search("|".join(map(re.escape, words)), content, re.IGNORECASE)
    start = max(0, first.start() - LEAD_CHARACTERS) if first else 0
    return content[start:].encode()[:WINDOW_BYTES].decode(errors="ignore")
