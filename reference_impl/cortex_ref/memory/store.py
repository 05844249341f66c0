"""Everything that Cortex remembers, behind one object."""

import time
from pathlib import Path

from cortex_ref.memory import schema, search
from cortex_ref.memory.database import Clock, Database
from cortex_ref.memory.embeddings import Embeddings
from cortex_ref.memory.fields import DEFAULT_LIMIT, Record, checked_text
from cortex_ref.memory.governance import Rules, Skills
from cortex_ref.memory.graph import Graph
from cortex_ref.memory.ids import Ids
from cortex_ref.memory.observations import Filter, Observations
from cortex_ref.memory.sessions import Sessions
from cortex_ref.memory.settings import LOCAL, SERVER

_STATS = """
    SELECT (SELECT count(*) FROM sessions) AS sessions,
           (SELECT count(*) FROM prompts) AS prompts,
           (SELECT count(*) FROM observations) AS observations"""
_PROJECTS = """
    SELECT project FROM sessions UNION SELECT project FROM prompts UNION SELECT project FROM observations
    ORDER BY project"""
_TIMELINE = """
    SELECT started_at AS at, 'session' AS kind, id, directory AS text FROM sessions WHERE project = ?
    UNION ALL SELECT created_at, 'prompt', id, substr(content, 1, 200) FROM prompts WHERE project = ?
    UNION ALL SELECT created_at, 'observation', id, title FROM observations WHERE project = ?
    ORDER BY at DESC, kind, id DESC LIMIT ? OFFSET ?"""


class Store:
    """Safe to share between threads. `clock` gives seconds since the epoch, as `time.time` does."""

    def __init__(self, path: str | Path = ":memory:", *, clock: Clock = time.time, mode: str = LOCAL) -> None:
        self.mode = mode
        self.database = Database(path, clock)
        self.sessions = Sessions(self.database)
        self.observations = Observations(self.database, self.sessions)
        self.ids = Ids(self.database, are_public=mode == SERVER)
        self.graph = Graph(self.database, self.observations)
        self.rules = Rules(self.database, self.sessions, self.observations)
        self.skills = Skills(self.database)
        self.embeddings = Embeddings(self.database)

    def search(self, query: str, only: Filter, limit: int = DEFAULT_LIMIT) -> list[Record]:
        """`*` alone asks for the newest observations."""
        if query.strip() == "*":
            return [search.as_result(each, []) for each in self.observations.newest(only, limit)]
        return search.matching(self.database, query, only, limit)

    def stats(self) -> Record:
        projects = [row["project"] for row in self.database.rows(_PROJECTS)]
        return {**self.database.rows(_STATS)[0], "projects": projects, "schema_version": schema.VERSION}

    def timeline(self, project: str, limit: int = DEFAULT_LIMIT, offset: int = 0) -> list[Record]:
        """A project's sessions, prompts and observations, newest first."""
        checked_text("project", project)
        entries = self.database.rows(_TIMELINE, project, project, project, limit, offset)
        return [each if each["kind"] == "session" else self.ids.shown(each, each["kind"]) for each in entries]

    def close(self) -> None:
        self.database.close()
