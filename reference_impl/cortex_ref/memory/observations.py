"""Observations: the memories themselves. Their text is stored as sent."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from cortex_ref.memory import fields as check
from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Conflict, NotFound
from cortex_ref.memory.fields import DEFAULT_LIMIT, Fields, Record
from cortex_ref.memory.sessions import Sessions

TYPES = (
    "manual",
    "tool_use",
    "decision",
    "architecture",
    "bugfix",
    "pattern",
    "config",
    "discovery",
    "learning",
    "session_summary",
    "passive",
)
SOURCES = ("manual", "ai", "auto", "import")
TOPIC_KEY_LENGTH = 120
DUPLICATE_SECONDS = 15 * 60

Status = Literal["created", "updated", "replayed"]


@dataclass(frozen=True)
class Filter:
    """An empty field matches everything."""

    project: str = ""
    scope: str = ""
    type: str = ""

    def sql(self) -> tuple[str, list[str]]:
        wanted = {column: value for column, value in asdict(self).items() if value}
        return " AND ".join(f"{column} = ?" for column in wanted) or "1", list(wanted.values())

    def admits(self, observation: Fields) -> bool:
        return all(observation[column] == value for column, value in asdict(self).items() if value)


class Observations:
    def __init__(self, database: Database, sessions: Sessions) -> None:
        self._database = database
        self._sessions = sessions

    def save(self, fields: Fields) -> Record:
        return self.write(fields)[0]

    def write(self, fields: Fields) -> tuple[Record, Status]:
        """Add an observation, replace the one on the same topic, or return a recent manual twin."""
        row = _to_row(fields)
        with self._database.transaction():
            self._sessions.get(row["session_id"])
            if row["topic_key"]:
                if earlier := self._on_topic(row):
                    return self._replace(earlier, row), "updated"
            elif fields.get("type") == "manual" and (twin := self._recent_twin(row)):
                return twin, "replayed"
            now = self._database.now()
            added = self._database.insert("observations", row | {"created_at": now, "updated_at": now})
            return self.get(added), "created"

    def update(self, observation_id: int, changes: Fields) -> Record:
        with self._database.transaction():
            earlier = self.get(observation_id)
            row = _to_row({**earlier, **changes})
            if (holder := self._on_topic(row)) and holder["id"] != observation_id:
                raise Conflict("another observation in this project and scope has this topic_key")
            return earlier if row == _to_row(earlier) else self._replace(earlier, row)

    def revisions(self, observation_id: int, limit: int) -> list[Record]:
        """Earlier versions, newest first."""
        self.get(observation_id)
        rows = self._database.rows(
            "SELECT * FROM revisions WHERE observation_id = ? ORDER BY id DESC LIMIT ?", observation_id, limit
        )
        return [json.loads(row["observation"]) | {"replaced_at": row["replaced_at"]} for row in rows]

    def get(self, observation_id: int) -> Record:
        found = self._select("id = ?", observation_id)
        if not found:
            raise NotFound(f"no observation has the id {observation_id}")
        return found[0]

    def newest(self, only: Filter, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Record]:
        condition, values = only.sql()
        order = "ORDER BY created_at DESC, id DESC LIMIT ? OFFSET ?"
        return self._select(f"{condition} {order}", *values, limit, offset)

    def delete(self, observation_id: int) -> None:
        """Deleting it again is NotFound, but first finishes a wipe that was cut short or never made."""
        ever_saved = "SELECT 1 FROM public_ids WHERE kind = 'observation' AND id = ?"
        with self._database.transaction():
            if not self._database.rows(ever_saved, observation_id):
                raise NotFound(f"no observation has the id {observation_id}")
            exists = bool(self._select("id = ?", observation_id))
            self._database.rows("DELETE FROM observations WHERE id = ?", observation_id)
        self._database.wipe_deleted()
        if not exists:
            raise NotFound("the observation is already deleted")

    def _select(self, clause: str, *values: object) -> list[Record]:
        rows = self._database.rows(f"SELECT * FROM observations WHERE {clause}", *values)
        return [from_row(row) for row in rows]

    def _on_topic(self, row: Record) -> Record | None:
        # The last term lets SQLite use the partial index.
        clause = "project = ? AND scope = ? AND topic_key = ? AND topic_key != ''"
        return next(iter(self._select(clause, row["project"], row["scope"], row["topic_key"])), None)

    def _recent_twin(self, row: Record) -> Record | None:
        candidates = self._select(
            "project = ? AND created_at >= ? AND scope = ? AND title = ? AND type = 'manual'",
            row["project"],
            self._database.now(seconds_ago=DUPLICATE_SECONDS),
            row["scope"],
            row["title"],
        )
        return next((each for each in candidates if each["content"].split() == row["content"].split()), None)

    def _replace(self, earlier: Record, row: Record) -> Record:
        now = self._database.now()
        revision = {"observation_id": earlier["id"], "observation": json.dumps(earlier), "replaced_at": now}
        self._database.insert("revisions", revision)
        columns = ", ".join(f"{column} = ?" for column in row)
        self._database.rows(
            f"UPDATE observations SET {columns}, updated_at = ? WHERE id = ?",
            *row.values(),
            now,
            earlier["id"],
        )
        return self.get(earlier["id"])


def as_topic_key(text: str) -> str:
    return "-".join(text.lower().split())


def _to_row(fields: Fields) -> Record:
    topic_key = as_topic_key(check.optional_text(fields, "topic_key"))
    return {
        **{name: check.required_text(fields, name) for name in ("session_id", "project", "title", "content")},
        "type": check.choice(fields, "type", TYPES),
        "scope": "personal" if check.optional_text(fields, "scope") == "personal" else "project",
        "topic_key": topic_key[:TOPIC_KEY_LENGTH],
        "confidence": check.confidence(fields),
        "source": check.choice(fields, "source", SOURCES),
        "tags": json.dumps(check.tags(fields)),
    }


def from_row(row: Record) -> Record:
    observation = dict(row)
    if tags := json.loads(observation.pop("tags")):
        observation["tags"] = tags
    return observation
