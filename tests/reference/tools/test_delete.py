"""After a delete, the text is in none of the database's files."""

import sqlite3
import subprocess
from contextlib import closing

import pytest

from cortex_ref.memory import CortexError, Store, database
from cortex_ref.memory.observations import Filter
from reference.support import CORTEX_REF, OBSERVATION, SESSION, fetch
from reference.tools.clients import BEARER, TOKEN, environment, in_process, serving

# The index stores a word less the start that it shares with the one before, so this is an end.
WORD = "zqxjkv7"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.db"


def holders(path):
    """Read by another process, since closing a file here would drop this one's SQLite locks."""
    argv = ["grep", "-la", WORD, *path.parent.glob("c.db*")]
    return subprocess.run(argv, capture_output=True, text=True).stdout.splitlines()


def run(path, *words):
    return subprocess.run([*CORTEX_REF, *words], env=environment(path), capture_output=True, text=True)


@pytest.mark.parametrize("mode", ["local", "server"])
@pytest.mark.parametrize("route", ["command", "HTTP"])
def test_it_is_gone_with_its_revisions_and_links_while_servers_run(path, mode, route):
    with serving(path, "--mode", mode, CORTEX_HTTP_TOKEN=TOKEN) as port, in_process(mode, path) as tools:
        other = tools.note("Cart", "Totals round down.")
        doomed = tools.note(f"title{WORD}", f"first{WORD} " * 4000, tags=f"tag{WORD}", topic_key=WORD)
        tools.update(id=doomed, content=f"second{WORD}")
        tools.relate(from_id=other, to_id=doomed, relation_type="follows", reasoning=f"link{WORD}")
        assert holders(path)

        if route == "HTTP":
            assert fetch(port, "DELETE", f"/api/observations/{doomed}", None, BEARER)[0] == 200
        else:
            assert run(path, "delete", str(doomed)).returncode == 0
        assert holders(path) == []
        assert [found["id"] for found in fetch(port, "GET", "/api/search?q=totals", None, BEARER)[1]] == [
            other
        ]
        assert tools.get_observation(id=tools.note("Later"))["title"] == "Later"


def test_a_removed_skill_is_gone_with_its_earlier_versions(path):
    with closing(Store(path)) as store:
        for content in (f"first{WORD} " * 4000, f"second{WORD}"):
            store.skills.save({"key": "deploy", "description": "How to deploy.", "content": content})
        assert holders(path)
        assert run(path, "skill", "remove", "deploy").returncode == 0
        assert holders(path) == []


def test_a_wipe_that_a_reader_holds_up_is_an_error_and_deleting_again_finishes_it(path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with closing(Store(path, mode="server")) as store, closing(sqlite3.connect(path)) as reader:
        store.sessions.create(SESSION)
        row = store.observations.save(OBSERVATION | {"content": WORD})["id"]
        reader.execute("BEGIN").execute("SELECT * FROM observations")
        with pytest.raises(CortexError, match=r"its text is still in the database's files.*delete it again"):
            store.observations.delete(row)
        assert holders(path)

        reader.rollback()
        assert "already deleted" in run(path, "delete", store.ids.of(row)).stderr
        assert holders(path) == []


def test_what_was_deleted_with_no_wipe_goes_with_the_next_delete(path):
    with closing(Store(path)) as store:
        store.database.rows("PRAGMA secure_delete = OFF")  # as in most builds of SQLite
        store.sessions.create(SESSION)
        for content in (f"old{WORD} " * 4000, "Next.", "Kept."):
            store.observations.save(OBSERVATION | {"content": content})
        store.database.rows("DELETE FROM observations WHERE id = 1")
        assert holders(path)

        store.observations.delete(2)
        assert holders(path) == [] and len(store.search("kept", Filter())) == 1
