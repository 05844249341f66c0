"""Full-text search, in which the query is words and never FTS5 syntax."""

import re

from cortex_ref.memory.database import Database
from cortex_ref.memory.fields import Record
from cortex_ref.memory.observations import Filter, from_row

WINDOW_BYTES = 1200
LEAD_CHARACTERS = 100
COMMON_MATCHES = 2000


def words_of(query: str) -> list[str]:
    return [word for word in query.replace("\0", " ").split() if any(map(str.isalnum, word))]


def matching(database: Database, query: str, only: Filter, limit: int) -> list[Record]:
    """Observations that hold every word, best (lowest `rank`) first."""
    words = words_of(query)
    if not words:
        return []
    every = _phrases(words, "AND")
    telling = _phrases(_telling(database, words), "AND")
    rows = _ranked(database, telling, only, limit, within=every if telling != every else None)
    return [as_result(from_row(row), words) for row in rows]


def matching_any(database: Database, query: str, only: Filter, limit: int) -> list[Record]:
    """Observations that hold some of the words. Common words count only if the others find nothing."""
    words = words_of(query)
    if not words:
        return []
    rows = _ranked(database, _phrases(_telling(database, words), "OR"), only, limit)
    rows = rows or _ranked(database, _phrases(words, "OR"), only, limit)
    return [as_result(from_row(row), words) for row in rows]


def _phrases(words: list[str], operator: str) -> str:
    return f" {operator} ".join('"' + word.replace('"', '""') + '"' for word in words)


def _telling(database: Database, words: list[str]) -> list[str]:
    """The words to rank by. BM25 counts each word's every match, so a common one costs a whole scan."""
    is_common = "SELECT 1 FROM observations_fts WHERE observations_fts MATCH ? LIMIT 1 OFFSET ?"
    rare = [word for word in words if not database.rows(is_common, _phrases([word], ""), COMMON_MATCHES)]
    return rare or words


def _ranked(
    database: Database, phrases: str, only: Filter, limit: int, within: str | None = None
) -> list[Record]:
    condition, values = only.sql()
    if within:
        condition += " AND +id IN (SELECT rowid FROM observations_fts WHERE observations_fts MATCH ?)"
        values.append(within)
    # CROSS JOIN keeps the full-text index outermost, so the cost follows the matches.
    return database.rows(
        f"""SELECT observations.*, bm25(observations_fts, 4.0, 1.0) AS rank
            FROM observations_fts CROSS JOIN observations ON observations.id = observations_fts.rowid
            WHERE observations_fts MATCH ? AND {condition} ORDER BY rank, id DESC LIMIT ?""",
        phrases,
        *values,
        limit,
    )


def as_result(observation: Record, words: list[str]) -> Record:
    return {"rank": 0.0, **observation, "content": window(observation["content"], words, WINDOW_BYTES)}


def window(content: str, words: list[str], size: int) -> str:
    """At most `size` bytes, from a little before the first match."""
    if len(content.encode()) <= size:
        return content
    first = re.search("|".join(map(re.escape, words)), content, re.IGNORECASE)
    start = max(0, first.start() - LEAD_CHARACTERS) if first else 0
    return content[start:].encode()[:size].decode(errors="ignore")
