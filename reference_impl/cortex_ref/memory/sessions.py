"""Sessions, and the prompts typed in them."""

import os
from contextlib import suppress

from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Conflict, NotFound
from cortex_ref.memory.fields import Fields, Record, optional_text, optional_timestamp, required_text
from cortex_ref.privacy import redact

DEFAULT_PROJECT = "default"


def manual_session(project: str) -> str:
    return f"manual-save-{project}"


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, fields: Fields) -> Record:
        session = {
            **{name: required_text(fields, name) for name in ("id", "project", "directory")},
            "started_at": optional_timestamp(fields, "started_at") or self._database.now(),
            "summary": optional_text(fields, "summary") or None,
        }
        with self._database.transaction():
            if self._database.rows("SELECT 1 FROM sessions WHERE id = ?", session["id"]):
                raise Conflict("a session with this id already exists")
            self._database.insert("sessions", session)
        return _without_unset(session)

    def ensure(self, session_id: str, project: str) -> None:
        """For a caller that saves with no hook to have started its session."""
        with suppress(Conflict):
            self.create({"id": session_id, "project": project, "directory": _working_directory()})

    def get(self, session_id: str) -> Record:
        found = self._database.rows("SELECT * FROM sessions WHERE id = ?", session_id)
        if not found:
            raise NotFound("no session has this id")
        return _without_unset(found[0])

    def end(self, session_id: str, fields: Fields) -> None:
        """An empty summary keeps the earlier one, since a reopened session ends many times."""
        summary = optional_text(fields, "summary") or None
        with self._database.transaction():
            if "ended_at" in self.get(session_id):
                raise Conflict("the session has already ended")
            self._database.rows(
                "UPDATE sessions SET ended_at = ?, summary = coalesce(?, summary) WHERE id = ?",
                self._database.now(),
                summary,
                session_id,
            )

    def reopen(self, session_id: str) -> Record:
        with self._database.transaction():
            self._database.rows("UPDATE sessions SET ended_at = NULL WHERE id = ?", session_id)
            return self.get(session_id)

    def add_prompt(self, fields: Fields) -> Record:
        prompt = {name: required_text(fields, name) for name in ("content", "project", "session_id")}
        prompt["created_at"] = self._database.now()
        with self._database.transaction():
            self.get(prompt["session_id"])
            return {"id": self._database.insert("prompts", prompt), **prompt}

    def newest(self, project: str, limit: int) -> list[Record]:
        return [_without_unset(row) for row in self._newest("sessions", "started_at", project, limit)]

    def newest_prompts(self, project: str, limit: int) -> list[Record]:
        return self._newest("prompts", "created_at", project, limit)

    def _newest(self, table: str, time: str, project: str, limit: int) -> list[Record]:
        condition, values = ("project = ?", [project]) if project else ("1", [])
        order = f"ORDER BY {time} DESC, rowid DESC LIMIT ?"
        return self._database.rows(f"SELECT * FROM {table} WHERE {condition} {order}", *values, limit)


def _working_directory() -> str:
    try:
        return redact(os.getcwdb().decode(errors="replace"))
    except OSError:  # It was deleted.
        return "unknown"


def _without_unset(session: Fields) -> Record:
    return {name: value for name, value in session.items() if value is not None}
