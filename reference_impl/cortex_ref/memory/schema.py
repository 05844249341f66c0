"""The database's tables. A released step never changes: a new version appends one."""

import sqlite3

from cortex_ref.memory.errors import Unavailable

APPLICATION_ID = int.from_bytes(b"CxRf")

_INDEX_NEW = "INSERT INTO observations_fts (rowid, title, content) VALUES (new.id, new.title, new.content);"
_FORGET_OLD = """INSERT INTO observations_fts (observations_fts, rowid, title, content)
    VALUES ('delete', old.id, old.title, old.content);"""

_VERSION_1 = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, project TEXT NOT NULL, directory TEXT NOT NULL,
        started_at TEXT NOT NULL, ended_at TEXT, summary TEXT)""",
    "CREATE INDEX sessions_by_project ON sessions (project, started_at)",
    """CREATE TABLE prompts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, content TEXT NOT NULL, project TEXT NOT NULL,
        session_id TEXT NOT NULL REFERENCES sessions, created_at TEXT NOT NULL)""",
    "CREATE INDEX prompts_by_project ON prompts (project, created_at)",
    """CREATE TABLE observations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, content TEXT NOT NULL,
        type TEXT NOT NULL, project TEXT NOT NULL, scope TEXT NOT NULL,
        session_id TEXT NOT NULL REFERENCES sessions, topic_key TEXT NOT NULL,
        confidence REAL NOT NULL, source TEXT NOT NULL, tags TEXT NOT NULL,
        created_at TEXT NOT NULL, updated_at TEXT NOT NULL)""",
    "CREATE INDEX observations_by_project ON observations (project, created_at)",
    "CREATE INDEX observations_by_time ON observations (created_at)",
    "CREATE UNIQUE INDEX topics ON observations (project, scope, topic_key) WHERE topic_key != ''",
    """CREATE TABLE revisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        observation_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
        observation TEXT NOT NULL, replaced_at TEXT NOT NULL)""",
    "CREATE INDEX revisions_by_observation ON revisions (observation_id)",
    """CREATE VIRTUAL TABLE observations_fts USING fts5 (
        title, content, content=observations, content_rowid=id, tokenize='porter unicode61')""",
    f"CREATE TRIGGER index_insert AFTER INSERT ON observations BEGIN {_INDEX_NEW} END",
    f"CREATE TRIGGER index_update AFTER UPDATE ON observations BEGIN {_FORGET_OLD} {_INDEX_NEW} END",
    f"CREATE TRIGGER index_delete AFTER DELETE ON observations BEGIN {_FORGET_OLD} END",
)

_UUID = """lower(printf('%s-%s-4%.3s-%x%.3s-%s', hex(randomblob(4)), hex(randomblob(2)), hex(randomblob(2)),
    8 + (random() & 3), hex(randomblob(2)), hex(randomblob(6))))"""

# No table of version 1 changes, and triggers make the UUIDs, so an older server that still runs is unharmed.
_VERSION_2 = (
    """CREATE TABLE public_ids (
        kind TEXT NOT NULL, id INTEGER NOT NULL, uuid TEXT NOT NULL UNIQUE,
        PRIMARY KEY (kind, id)) WITHOUT ROWID""",
    f"INSERT INTO public_ids SELECT 'observation', id, {_UUID} FROM observations",
    f"INSERT INTO public_ids SELECT 'prompt', id, {_UUID} FROM prompts",
    f"""CREATE TRIGGER name_observation AFTER INSERT ON observations
        BEGIN INSERT INTO public_ids VALUES ('observation', new.id, {_UUID}); END""",
    f"""CREATE TRIGGER name_prompt AFTER INSERT ON prompts
        BEGIN INSERT INTO public_ids VALUES ('prompt', new.id, {_UUID}); END""",
    """CREATE TABLE relations (
        from_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
        to_id INTEGER NOT NULL REFERENCES observations ON DELETE CASCADE,
        relation_type TEXT NOT NULL, weight REAL NOT NULL, confidence REAL NOT NULL,
        source TEXT NOT NULL, reasoning TEXT NOT NULL, PRIMARY KEY (from_id, to_id, relation_type))""",
    "CREATE INDEX relations_by_end ON relations (to_id)",
    "CREATE TABLE handoffs (key TEXT PRIMARY KEY, digest TEXT NOT NULL, observation_id INTEGER NOT NULL)",
    """CREATE TABLE skills (
        key TEXT NOT NULL, project TEXT NOT NULL, description TEXT NOT NULL, content TEXT NOT NULL,
        updated_at TEXT NOT NULL, PRIMARY KEY (key, project))""",
    "CREATE TABLE code_indexes (project TEXT PRIMARY KEY, document TEXT NOT NULL)",
)

# A trigger drops the vectors of an edited memory, so that they go even when an older server edits it.
_VERSION_3 = (
    """CREATE TABLE embedding_model (
        id INTEGER PRIMARY KEY CHECK (id = 1), name TEXT NOT NULL, folder TEXT NOT NULL,
        fingerprint TEXT NOT NULL, floor REAL NOT NULL)""",
    """CREATE TABLE embeddings (
        observation_id INTEGER PRIMARY KEY REFERENCES observations ON DELETE CASCADE,
        vectors BLOB NOT NULL)""",
    """CREATE TRIGGER forget_vectors AFTER UPDATE ON observations
        WHEN new.title != old.title OR new.content != old.content
        BEGIN DELETE FROM embeddings WHERE observation_id = old.id; END""",
)

_STEPS = (_VERSION_1, _VERSION_2, _VERSION_3)
VERSION = len(_STEPS)


def migrate(connection: sqlite3.Connection) -> None:
    """Bring an empty or older database up to date, inside the caller's transaction."""
    (owner,) = connection.execute("PRAGMA application_id").fetchone()
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    in_use = owner or version or connection.execute("SELECT 1 FROM sqlite_master").fetchone()
    if in_use and owner != APPLICATION_ID:
        raise Unavailable("it belongs to another program")
    if version > VERSION:
        raise Unavailable(f"its schema is version {version} and this cortex-ref reads up to {VERSION}")
    if version == VERSION:
        return
    for step in _STEPS[version:]:
        for statement in step:
            connection.execute(statement)
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {VERSION}")
