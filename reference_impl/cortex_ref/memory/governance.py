"""What a team tells its agents: rules, which are observations under a reserved topic, and skills."""

import re
from zlib import crc32

from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Invalid, NotFound
from cortex_ref.memory.fields import Fields, Record, checked_text, optional_text, required_text
from cortex_ref.memory.observations import TOPIC_KEY_LENGTH, Observations, Status, as_topic_key, from_row
from cortex_ref.memory.sessions import Sessions, manual_session

RULE_PREFIX = "rules/"
EVERY_PROJECT = ""


class Rules:
    def __init__(self, database: Database, sessions: Sessions, observations: Observations) -> None:
        self._database = database
        self._sessions = sessions
        self._observations = observations

    def save(self, fields: Fields) -> tuple[Record, Status]:
        """A rule replaces the one with its topic key, which by default is its title."""
        project = required_text(fields, "project")
        topic = as_topic_key(optional_text(fields, "topic_key").strip() or required_text(fields, "title"))
        key = RULE_PREFIX + topic.removeprefix(RULE_PREFIX)
        if len(key) > TOPIC_KEY_LENGTH:  # Cut alone, two long titles that start alike would be one rule.
            key = f"{key[: TOPIC_KEY_LENGTH - 9]}-{crc32(key.encode()):08x}"
        rule = {**fields, "session_id": manual_session(project), "type": "pattern", "topic_key": key}
        with self._database.transaction():
            self._sessions.ensure(rule["session_id"], project)
            return self._observations.write(rule)

    def of(self, project: str, topic: str = "") -> list[Record]:
        """A project's rules and all personal ones, oldest first. With no project, every rule."""
        rows = self._database.rows(
            """SELECT * FROM observations INDEXED BY topics WHERE topic_key != '' AND topic_key GLOB ?
               AND (? IN ('', project) OR scope = 'personal') ORDER BY id""",
            f"{RULE_PREFIX}*",
            checked_text("project", project),
        )
        wanted = as_topic_key(topic).removeprefix(RULE_PREFIX)
        return [
            from_row(row)
            for row in rows
            if wanted in row["topic_key"].removeprefix(RULE_PREFIX) or wanted in as_topic_key(row["title"])
        ]


class Skills:
    """A project's own skill hides the one with the same key that is for every project."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, fields: Fields) -> Record:
        skill = {
            **{name: required_text(fields, name) for name in ("key", "description", "content")},
            "project": optional_text(fields, "project"),
            "updated_at": self._database.now(),
        }
        if not re.fullmatch(r"[\w.:/-]+", skill["key"]):
            raise Invalid("a skill's key may hold only letters, digits and . : / _ -")
        self._database.insert("skills", skill, replace=True)
        return _without_content(skill)

    def of(self, project: str) -> list[Record]:
        return [_without_content(skill) for skill in self._visible(project).values()]

    def get(self, key: str, project: str) -> Record:
        visible = self._visible(project)
        if key not in visible:
            raise NotFound(f"no skill has this key; there are: {', '.join(visible) or 'none'}")
        return visible[key]

    def remove(self, key: str, project: str) -> None:
        where = "FROM skills WHERE key = ? AND project = ?"
        values = checked_text("key", key), checked_text("project", project)
        with self._database.transaction():
            exists = bool(self._database.rows(f"SELECT 1 {where}", *values))
            self._database.rows(f"DELETE {where}", *values)
        self._database.wipe_deleted()  # also if it is gone, since an earlier wipe may have been cut short
        if not exists:
            owner = "this project" if project else "every project; name its project"
            raise NotFound(f"no skill with this key was added for {owner}")

    def _visible(self, project: str) -> dict[str, Record]:
        rows = self._database.rows(
            "SELECT * FROM skills WHERE project IN (?, ?) ORDER BY key, project",
            EVERY_PROJECT,
            checked_text("project", project),
        )
        return {row["key"]: row for row in rows}


def _without_content(skill: Record) -> Record:
    return {name: value for name, value in skill.items() if name != "content"}
