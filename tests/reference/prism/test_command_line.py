"""`cortex-ref prism`, and the supervisor behind it."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from cortex_ref.sdk.scaffold import new_process_plugin
from hookproof.fakes import mcp as fake
from hookproof_contracts.prism.manager.evidence import soon


@pytest.fixture
def cortex_ref(tmp_path):
    home = tmp_path / ("longer than the path of a socket may be " * 3)

    def run(*words, stdin=None):
        argv = [sys.executable, "-c", "import sys; from cortex_ref.cli import main; sys.exit(main())", *words]
        env = {**os.environ, "CORTEX_PRISM_HOME": str(home), "CORTEX_SDK_HOME": str(tmp_path / "sdk")}
        return subprocess.run(argv, env=env, input=stdin, capture_output=True, text=True, timeout=90)

    yield run
    run("prism", "uninstall", "fake")


def is_gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def server_of(folder):
    [start] = [event for event in fake.recorded(folder / "record.jsonl") if event["event"] == "start"]
    return psutil.Process(start["pid"])


def test_first_calls_at_once_share_one_supervisor_which_leaves_with_its_last_server(cortex_ref, plugin):
    cortex_ref("prism", "install", "--unconfined", folder := plugin())
    with ThreadPoolExecutor() as pool:
        calls = list(
            pool.map(lambda n: cortex_ref("prism", "call", "fake", "echo", "-", stdin=f'{{"n": {n}}}'), "123")
        )

    assert [json.loads(call.stdout)["content"][0]["text"] for call in calls] == [
        f'{{"n": {n}}}' for n in "123"
    ]
    supervisor = server_of(folder).parent()
    assert '"method":"tools/call"' in cortex_ref("--verbose", "prism", "list").stderr
    assert "must be a JSON object" in cortex_ref("prism", "call", "fake", "echo", "[]").stderr
    cortex_ref("prism", "disable", "fake")
    assert soon(lambda: is_gone(supervisor))


def test_what_a_killed_supervisor_left_is_ended_by_the_next_command(cortex_ref, plugin):
    cortex_ref("prism", "install", "--unconfined", folder := plugin(server={"faults": {"deaf_to_eof": True}}))
    assert json.loads(cortex_ref("prism", "tools", "fake").stdout)[0]["name"] == "echo"
    server = server_of(folder)
    server.parent().kill()

    assert cortex_ref("prism", "disable", "fake").returncode == 0
    assert is_gone(server)


def test_plugin_list_shows_every_plugin_and_starts_a_server_only_to_be_verbose(cortex_ref, plugin, tmp_path):
    def listed(*flags):
        done = cortex_ref(*flags, "plugin", "list")
        return [(row["name"], row["type"], row["tools"]) for row in json.loads(done.stdout)], done.stderr

    cortex_ref("plugin", "install", new_process_plugin("hello", tmp_path))
    cortex_ref("prism", "install", "--unconfined", folder := plugin())
    hello = ("hello", "cortex-sdk", ["hello"])
    assert listed() == ([hello, ("fake", "mcp", None)], "") and not (folder / "record.jsonl").exists()

    rows, said = listed("--verbose")
    assert rows == [hello, ("fake", "mcp", ["echo"])]
    assert '"method":"initialize"' in said and '"method":"tools/list"' in said and " received " in said
    assert not psutil.pid_exists(fake.recorded(folder / "record.jsonl")[0]["pid"])

    (folder / "record.jsonl").unlink()
    cortex_ref("prism", "call", "fake", "echo")
    assert '"method":"tools/list"' in listed("--verbose")[1] and not is_gone(server_of(folder))
    cortex_ref("prism", "disable", "fake")
    assert listed("--verbose") == ([hello, ("fake", "mcp", None)], "")


def test_plugin_list_names_a_server_that_does_not_start(cortex_ref, plugin):
    cortex_ref("prism", "install", "--unconfined", plugin(entryPoint="sh -c 'echo no luck >&2; exit 3'"))
    [row] = json.loads(cortex_ref("plugin", "list", "--verbose").stdout)
    assert "no luck" in row["error"]


def test_bad_input_is_named(cortex_ref, plugin, tmp_path):
    cortex_ref("prism", "install", "--unconfined", folder := plugin())
    shutil.copytree(folder, tmp_path / "copy")
    (folder / "manifest.json").write_text('{"name": "fake",\n}')
    cases = {
        ("install", tmp_path / "absent"): (2, "manifest.json cannot be read"),
        ("install", folder): (2, "line 2"),
        ("install", tmp_path / "copy"): (1, "already installed from"),
        ("call", "fake", "echo", "{a: 1}"): (2, "not JSON"),
        ("call", "fake", "echo", '{"a": NaN}'): (2, "hold NaN"),
        ("enable", "fak"): (1, "no plugin is named 'fak'; installed: fake"),
    }
    for words, (code, message) in cases.items():
        done = cortex_ref("prism", *words)
        assert (done.returncode, message in done.stderr, done.stdout) == (code, True, ""), done.stderr
