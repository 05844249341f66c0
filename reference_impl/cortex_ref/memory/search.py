"""Full-text search, in which the query is words and never FTS5 syntax."""

import json
import re
import unicodedata
from itertools import groupby

from cortex_ref.memory.database import Database
from cortex_ref.memory.fields import Record
from cortex_ref.memory.observations import Filter, from_row
from cortex_ref.memory.stop_words import without_stop_words

WINDOW_BYTES = 1200
LEAD_CHARACTERS = 100
COMMON_MATCHES = 2000
_JOINERS = "._'\u2019"
# Thai, Lao, Burmese, Khmer, kana and Han: with no spaces, the index takes a whole clause for one word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U0003ffff]"
)


def words_of(query: str) -> list[str]:
    """Punctuation parts words, except within a name or a number, such as `cart.py`, `snake_case` or `1.5`."""
    runs = ("".join(letters) for parts, letters in groupby(query, _parts_words) if not parts)
    return [word.strip(_JOINERS) for word in runs if any(map(str.isalnum, word))]


def _parts_words(character: str) -> bool:
    return character not in _JOINERS and unicodedata.category(character)[0] not in "LMN"


def matching(database: Database, query: str, only: Filter, limit: int) -> list[Record]:
    """Observations that hold every word, best (lowest `rank`) first."""
    words = words_of(query)
    if not words:
        return []
    if any(map(_UNSPACED.search, words)):
        return [as_result(from_row(row), words) for row in _holding(database, words, only, limit)]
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


def words_held(database: Database, words: list[str], ids: list[int]) -> dict[int, list[str]]:
    """Which of the words each of these observations holds."""
    holders = """SELECT value FROM json_each(?) CROSS JOIN observations_fts
                 WHERE observations_fts.rowid = value AND observations_fts MATCH ?"""
    held: dict[int, list[str]] = {}
    for word in words:
        for row in database.rows(holders, json.dumps(ids), _phrases([word], "")):
            held.setdefault(row["value"], []).append(word)
    return held


def _holding(database: Database, words: list[str], only: Filter, limit: int) -> list[Record]:
    """What the index finds, and then the newest that hold each unspaced word inside a longer one."""
    rows = _ranked(database, _phrases(words, "AND"), only, limit)
    condition, values = only.sql()
    if spaced := [word for word in words if not _UNSPACED.search(word)]:
        condition += " AND id IN (SELECT rowid FROM observations_fts WHERE observations_fts MATCH ?)"
        values.append(_phrases(spaced, "AND"))
    inside = database.rows(
        f"""SELECT * FROM observations WHERE {condition} AND NOT EXISTS (
                SELECT 1 FROM json_each(?) WHERE NOT instr(title, value) AND NOT instr(content, value))
            ORDER BY id DESC LIMIT ?""",
        *values,
        json.dumps(list(filter(_UNSPACED.search, words)), ensure_ascii=False),
        limit,
    )
    found = {row["id"] for row in rows}
    return [*rows, *(row for row in inside if row["id"] not in found)][:limit]


def _phrases(words: list[str], operator: str) -> str:
    return f" {operator} ".join(f'"{word}"' for word in words)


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
    """At most `size` bytes, from a little before the first match that is not of a stop word."""
    if len(content.encode()) <= size:
        return content
    words = without_stop_words(words) or words
    first = re.search("|".join(map(re.escape, words)), content, re.IGNORECASE)
    start = max(0, first.start() - LEAD_CHARACTERS) if first else 0
    return content[start:].encode()[:size].decode(errors="ignore")
