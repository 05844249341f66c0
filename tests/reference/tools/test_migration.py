"""schema-1.sqlite was written by the release that had schema 1. Never make it again with later code."""

import gzip
import shutil
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from cortex_ref.memory import CortexError, Store, schema
from reference.tools.clients import in_process, titles


@pytest.fixture
def old(tmp_path):
    return shutil.copyfile(Path(__file__).with_name("schema-1.sqlite"), tmp_path / "old.db")


@pytest.fixture(params=[1, 2])
def any_old(request, old):
    if request.param == 2:
        old.write_bytes(
            gzip.decompress((Path(__file__).parents[2] / "released/schema-2.sqlite.gz").read_bytes())
        )
    return old


def tables_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return [name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def contents(path, tables=("sessions", "prompts", "observations", "revisions")):
    with closing(sqlite3.connect(path)) as connection:
        return {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


def layout(path):
    with closing(sqlite3.connect(path)) as connection:
        names = connection.execute("SELECT sql FROM sqlite_master ORDER BY name").fetchall()
        return connection.execute("PRAGMA user_version").fetchone()[0], names


def test_it_opens_whole_and_its_uuids_last(old, tmp_path):
    before = contents(old)
    assert layout(old)[0] == 1 and list(map(len, before.values())) == [2, 1, 2, 1]
    with in_process("server", old) as tools:
        [cart] = tools.search(query="even")["results"]
        assert uuid.UUID(tools.context(project="shop")["prompts"][0]["id"]).version == 4
    Store(tmp_path / "new.db").close()
    assert contents(old) == before and layout(old) == layout(tmp_path / "new.db")

    with in_process("server", old) as tools:
        [revision] = tools.revision_history(observation_id=cart["id"])["revisions"]
        assert (revision["id"], revision["content"]) == (cart["id"], "Totals round down.")
    with in_process("local", old) as tools:
        assert tools.note("New") == 4  # 3 was deleted, and is not used again


def test_a_migration_that_fails_at_its_end_changes_nothing(any_old, monkeypatch):
    before = layout(any_old), contents(any_old)
    monkeypatch.setattr(schema, "_STEPS", (*schema._STEPS, ("no such statement",)))
    with pytest.raises(CortexError, match="cannot use the database"):
        Store(any_old)
    assert (layout(any_old), contents(any_old)) == before


def test_processes_that_open_it_together_all_see_one_migration(any_old, tmp_path):
    old, tables = any_old, tables_of(any_old)
    code = """import sys; from cortex_ref.memory import Store
print(flush=True); input(); print(Store(sys.argv[1], mode="server").ids.of(1))"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    before, processes = (
        contents(old, tables),
        [subprocess.Popen([sys.executable, "-c", code, old], **pipes) for _ in range(6)],
    )
    for process in processes:
        process.stdout.readline()
    for process in processes:
        print(file=process.stdin, flush=True)
    [seen] = {process.communicate(timeout=60)[0] for process in processes}
    assert uuid.UUID(seen.strip()) and contents(old, tables) == before
    Store(tmp_path / "new.db").close()
    assert layout(old) == layout(tmp_path / "new.db")


def test_an_older_server_that_is_still_running_keeps_writing(old):
    with closing(sqlite3.connect(old, isolation_level=None)) as older:
        first = older.execute("SELECT * FROM observations").fetchall()[0]
        with in_process("server", old) as tools:
            row = (None, "Late", *first[2:7], "", *first[8:])
            added = older.execute(f"INSERT INTO observations VALUES ({', '.join('?' * len(row))})", row)
            assert added.lastrowid == 4
            assert titles(tools.search(query="late")["results"]) == ["Late"]
