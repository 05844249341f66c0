"""Sessions, and the prompts typed in them."""

from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Conflict, NotFound
from cortex_ref.memory.fields import Fields, Record, optional_stamp, optional_text, required_text


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, fields: Fields) -> Record:
        session = {
            **{name: required_text(fields, name) for name in ("id", "project", "directory")},
            "started_at": optional_stamp(fields, "started_at") or self._database.now(),
            "summary": optional_text(fields, "summary") or None,
        }
        with self._database.transaction():
            if self._database.rows("SELECT 1 FROM sessions WHERE id = ?", session["id"]):
                raise Conflict("a session with this id already exists")
            self._database.insert("sessions", session)
        return _without_unset(session)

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


def _without_unset(session: Fields) -> Record:
    return {name: value for name, value in session.items() if value is not None}
