import http.client
import json
import os
import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest

from cortex_ref.cli import main
from cortex_ref.memory import CortexError, Store, settings
from cortex_ref.memory.observations import Filter
from reference.support import CORTEX_REF, OBSERVATION, SESSION, fetch


@pytest.fixture
def database(tmp_path, monkeypatch):
    path = tmp_path / "new folder" / "memory.db"
    monkeypatch.setenv("CORTEX_DB", str(path))
    monkeypatch.setenv("CORTEX_HTTP_PORT", "0")
    for name in ("CORTEX_HTTP_HOST", "CORTEX_HTTP_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    return path


@contextmanager
def serving():
    with subprocess.Popen([*CORTEX_REF, "serve"], stderr=subprocess.PIPE, text=True) as process:
        try:
            address, _, port = process.stderr.readline().rpartition(":")
            assert address.endswith("http://127.0.0.1")
            yield process, int(port)
        finally:
            process.kill()


def test_acknowledged_writes_survive_kill_9(database):
    acknowledged = {}
    enough = threading.Event()

    def write_until_killed(writer):
        with suppress(OSError, http.client.HTTPException, json.JSONDecodeError):
            for number in range(10_000):
                title = f"{writer}-{number}"
                _, saved = fetch(port, "POST", "/api/observations", OBSERVATION | {"title": title})
                acknowledged[saved["id"]] = title
                if len(acknowledged) >= 40:
                    enough.set()

    with ThreadPoolExecutor(4) as pool, serving() as (process, port):
        fetch(port, "POST", "/api/sessions", SESSION)
        writers = pool.map(write_until_killed, range(4))
        assert enough.wait(30)
        process.kill()
    list(writers)
    with serving() as (_, port):
        stored = {key: fetch(port, "GET", f"/api/observations/{key}")[1].get("title") for key in acknowledged}
    assert stored == acknowledged


def test_32_writers_and_a_second_process_lose_nothing(database):
    together = threading.Barrier(32)

    def write(writer):
        together.wait()
        status, _ = fetch(port, "POST", "/api/sessions", SESSION)
        for number in range(3):
            observation = OBSERVATION | {"title": f"{writer}-{number}"}
            assert fetch(port, "POST", "/api/observations", observation)[0] == 201
        store.observations.save(OBSERVATION | {"title": f"{writer}-3"})
        return status

    with serving() as (process, port), closing(Store(database)) as store, ThreadPoolExecutor(32) as pool:
        assert sorted(pool.map(write, range(32))) == [201] + [409] * 31
        titles = sorted(each["title"] for each in store.search("totals", Filter(), limit=1000))
        process.terminate()
        assert process.wait(30) == 0
    assert titles == sorted(f"{writer}-{number}" for writer in range(32) for number in range(4))
    assert database.stat().st_mode & 0o777 == 0o600


def test_an_oversized_body_gets_a_reply(port):
    status, error = fetch(port, "POST", "/api/sessions", SESSION | {"summary": "x" * 3_000_000})
    assert (status, error["code"]) == (400, "invalid_request")


@pytest.mark.parametrize("headers", [{"Origin": "https://site.example"}, {"Host": "site.example:7438"}])
def test_web_pages_need_a_token(api, port, headers):
    assert fetch(port, "POST", "/api/sessions", SESSION, headers)[0] == 403
    api.token = "sesame"
    assert fetch(port, "POST", "/api/sessions", SESSION, headers | {"X-API-Key": "sesame"})[0] == 201


def test_the_default_is_loopback_7438_whatever_cortex_port_says():
    assert settings.listener({"CORTEX_PORT": "1", "CORTEX_HTTP_PORT": ""}) == settings.Listener(
        "127.0.0.1", 7438, None
    )


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CORTEX_HTTP_HOST", "0.0.0.0", "CORTEX_HTTP_TOKEN is required"),
        ("CORTEX_HTTP_PORT", "65536", "CORTEX_HTTP_PORT"),
        ("CORTEX_HTTP_TOKEN", "two words", "printable ASCII"),
    ],
)
def test_bad_settings_are_refused(name, value, cause):
    with pytest.raises(CortexError, match=cause):
        settings.listener({name: value})


def test_a_taken_port_is_reported(database, port):
    environment = os.environ | {"CORTEX_HTTP_PORT": str(port)}
    done = subprocess.run([*CORTEX_REF, "serve"], env=environment, capture_output=True, text=True, timeout=30)
    assert done.returncode == 1
    assert f"cannot listen on 127.0.0.1 port {port}" in done.stderr


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 99", "version 99"), ("application_id = 0", "another program")]
)
def test_a_database_that_we_cannot_read_is_left_alone(database, change, cause):
    Store(database).close()
    with closing(sqlite3.connect(database)) as connection:
        connection.execute(f"PRAGMA {change}")
    before = database.read_bytes()
    with pytest.raises(CortexError, match=cause):
        Store(database)
    assert database.read_bytes() == before


def test_administration_from_the_command_line(database, capsys):
    assert main(["stats"]) == 1
    assert "no database" in capsys.readouterr().err
    with closing(Store(database)) as store:
        store.sessions.create(SESSION)
        store.observations.save(OBSERVATION)

    def answer(*argv):
        assert main(argv) == 0
        return json.loads(capsys.readouterr().out)

    assert [each["text"] for each in answer("timeline", "shop", "--limit", "1")] == ["Cart"]
    assert answer("delete", "1") == {"status": "deleted"}
    assert answer("stats")["observations"] == 0
    assert [main(["delete", "1"]), main(["delete", "one"])] == [1, 2]
