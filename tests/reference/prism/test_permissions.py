"""Declared permissions are enforced, or the plugin is refused. The examples work within theirs."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import cortex_ref.prism
from cortex_ref.prism import CortexError
from hookproof.fakes import mcp as fake
from hookproof.fakes.http import FakeService, Reply
from support import needs_namespace, path_without, write_files

EXAMPLES = Path(cortex_ref.prism.__file__).with_name("examples")
OWN = {"read": [str(fake.FOLDER)], "write": ["."]}


@contextmanager
def serving(answer=lambda request: Reply(200, b"sunny")):
    requests = []
    with closing(FakeService(lambda request: requests.append(request) or answer(request))) as service:
        yield service.listen(socket.create_server(("127.0.0.1", 0))), requests


@pytest.fixture
def succeeding(manager, plugin):
    """Which of some shell commands succeed in a server with these fields."""

    def run(attempts, **fields):
        lines = (
            f"{{ {line}; }} >/dev/null 2>&1 </dev/null && echo {name}" for name, line in attempts.items()
        )
        shutil.copytree(fake.FOLDER, plugin() / "fake")
        server = shlex.join([os.path.realpath(sys.executable), "-I", "-S", "fake", "server.json"])
        script = f'{{ {"; ".join(lines)}; }} > "$CORTEX_PLUGIN_DATA/succeeded"; exec {server}'
        manager.install(plugin(entryPoint=shlex.join(["sh", "-c", script]), **fields))
        manager.call("fake", "echo")
        return set((manager.home / "data/fake/succeeded").read_text().split())

    return run


@needs_namespace
@pytest.mark.parametrize(
    "fields", [{}, {"unconfined": True, "mcp": {"unconfined": True}}, {"capabilities": []}]
)
def test_no_permissions_mean_its_own_folder_and_data(succeeding, manager, tmp_path, monkeypatch, fields):
    monkeypatch.setenv("HOME", str(home := write_files(tmp_path / "ann", {"notes": ""})))
    with serving() as (port, _):
        attempts = {
            "read-own-folder": "cat manifest.json",
            "write-data": 'touch "$CORTEX_PLUGIN_DATA/new"',
            "write-own-folder": "touch new",
            "read-home": f"cat {home}/notes",
            "write-home": f"touch {home}/new",
            "read-registry": f"cat {manager.home}/registry.json",
            "connect": f"curl -f --noproxy '*' http://127.0.0.1:{port}",
        }
        assert succeeding(attempts, **fields) == {"read-own-folder", "write-data"}
    assert manager.records("fake", "installed")[0]["permissions"] == {
        "read": [],
        "write": [],
        "network": False,
    }


@needs_namespace
def test_files_are_reached_as_declared(succeeding, manager, tmp_path):
    write_files(tmp_path, {"shown/file": "", "shown/out/file": "", "hidden/file": "", "linked/file": ""})
    (tmp_path / "link").symlink_to(tmp_path / "linked")
    attempts = {
        "read": f"cat {tmp_path}/shown/file",
        "read-through-link": f"cat {tmp_path}/link/file",
        "write": f"touch {tmp_path}/shown/out/new",
        "write-home": "touch ~/new",
        "write-temporary": "mktemp",
        "run-python": "python3 -c pass",
        "write-what-is-read": f"touch {tmp_path}/shown/new",
        "write-own-folder": "touch new",
        "read-hidden": f"cat {tmp_path}/hidden/file",
        "read-registry": f"cat {manager.home}/registry.json",
    }
    read = [str(fake.FOLDER), f"{tmp_path}/shown", f"{tmp_path}/link"]

    assert succeeding(attempts, permissions={"read": read, "write": [f"{tmp_path}/shown/out"]}) == {
        *[*attempts][:6]
    }
    assert (tmp_path / "shown/out/new").exists()


@needs_namespace
@pytest.mark.parametrize(
    ("words", "expected"),
    [(["fs:read"], {"read"}), (["fs:write", "net:outbound"], {"read", "write", "connect"})],
)
def test_upstreams_capabilities_grant_their_kind_but_never_the_managers_folder(
    succeeding, manager, tmp_path, words, expected
):
    write_files(tmp_path, {"file": ""})
    with serving() as (port, _):
        attempts = {
            "read": f"cat {tmp_path}/file",
            "write": f"touch {tmp_path}/new",
            "connect": f"curl -f http://127.0.0.1:{port}",
            "read-registry": f"cat {manager.home}/registry.json",
        }
        assert succeeding(attempts, capabilities=words) == expected


@needs_namespace
def test_only_the_listed_hosts_are_reached_and_each_attempt_is_audited(succeeding, manager):
    with serving() as (listed, _), serving() as (other, trespasses):
        attempts = {
            "plain": f"curl -f http://127.0.0.1:{listed}",
            "tunnel": f"curl -f --proxytunnel http://127.0.0.1:{listed}",
            "other-plain": f"curl -f http://127.0.0.1:{other}",
            "other-tunnel": f"curl -f --proxytunnel http://127.0.0.1:{other}",
            "direct": f"curl -f --noproxy '*' http://127.0.0.1:{other}",
        }
        found = succeeding(attempts, permissions={**OWN, "network": [f"127.0.0.1:{listed}"]})

    assert found == {"plain", "tunnel"} and trespasses == []
    assert [record["allowed"] for record in manager.records("fake", "network")] == [True, True, False, False]


@needs_namespace
def test_a_confined_server_has_time_to_finish_after_sigterm(manager, plugin):
    script = f"trap 'sleep 0.3; touch saved' TERM; {shlex.join(fake.command('server.json'))}"
    manager.install(folder := plugin(entryPoint=shlex.join(["sh", "-c", script]), permissions=OWN))
    manager.call("fake", "echo")
    manager.disable("fake")
    assert (folder / "saved").exists()


@needs_namespace
@pytest.mark.parametrize(
    ("path", "words"),
    [("way-out", "leads out"), ("{home}/audit", "manager's own"), ("absent", "does not exist")],
)
def test_a_grant_that_cannot_be_kept_is_refused(manager, plugin, tmp_path, path, words):
    folder = plugin(permissions={"write": [path.format(home=manager.home)]})
    (folder / "way-out").symlink_to(tmp_path)
    manager.install(folder)
    with pytest.raises(CortexError, match=words):
        manager.call("fake", "echo")


@needs_namespace
def test_an_edit_after_install_grants_nothing(manager, plugin):
    manager.install(plugin(permissions=OWN))
    plugin()
    manager.call("fake", "echo")
    assert manager.records("fake", "started")[0]["confined"]


@pytest.mark.parametrize("declared", [OWN, None])
def test_without_bubblewrap_the_plugin_is_refused_unless_the_user_waives_it(
    manager, plugin, tmp_path, declared
):
    env, folder = path_without(tmp_path / "bin", "bwrap"), plugin(permissions=declared)

    with pytest.raises(CortexError, match=r"cannot be enforced here.*--unconfined"):
        manager.install(folder, env=env)
    assert manager.plugins() == [] and manager.records("fake", "refused")
    assert manager.install(folder, unconfined=True, env=env)["confined"] is False
    assert manager.text("fake", "echo", env=env) == "{}"


@needs_namespace
def test_the_loss_of_bubblewrap_after_install_refuses_the_call(manager, plugin, tmp_path):
    manager.install(folder := plugin(permissions=OWN))
    with pytest.raises(CortexError, match="cannot be enforced here"):
        manager.call("fake", "echo", env=path_without(tmp_path / "bin", "bwrap"))
    assert not (folder / "record.jsonl").exists()


@needs_namespace
def test_the_git_example(manager, tmp_path):
    repository = write_files(tmp_path / "work/repo", {"file": "one\n"})
    git = ["git", "-C", repository, "-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Begin"]):
        subprocess.run([*git, *words], check=True)
    (repository / "file").write_text("two\n")
    env = {**os.environ, "GIT_WORKSPACE": str(tmp_path / "work")}
    assert manager.install(EXAMPLES / "git")["confined"]

    assert " M file" in manager.text("git-server", "git_status", {"path": "repo"}, env=env)
    assert "Ann: Begin" in manager.text("git-server", "git_log", {"path": "repo", "maxCount": 1}, env=env)
    assert "+two" in manager.text("git-server", "git_diff", {"path": "repo"}, env=env)
    subprocess.run([*git, "worktree", "add", "-q", "../linked"], check=True)
    assert "## linked" in manager.text("git-server", "git_status", {"path": "linked"}, env=env)
    (tmp_path / "work/linked/.git").write_text(f"gitdir: {tmp_path}/elsewhere/.git/worktrees/linked\n")
    assert "main repository" in manager.text("git-server", "git_status", {"path": "linked"}, env=env)
    outside = manager.call("git-server", "git_status", {"path": "/usr"}, env=env)
    assert outside["isError"] and "Repository not found at path: /usr" in outside["content"][0]["text"]


@needs_namespace
def test_the_weather_example(manager):
    def answer(request):
        return (
            Reply(404, b"")
            if "Atlantis" in request.target
            else Reply(200, json.dumps({"sky": "clear"}).encode())
        )

    assert manager.install(EXAMPLES / "weather")["confined"]
    with serving(answer) as (port, requests):
        env = {**os.environ, "WEATHER_URL": f"http://127.0.0.1:{port}/now?units=metric"}
        assert "clear" in manager.text("weather-server", "get_weather", {"city": "São Paulo&x=1"}, env=env)
        assert manager.call("weather-server", "get_weather", {"city": "Atlantis"}, env=env)["isError"]
    assert requests[0].target == "/now?units=metric&city=S%C3%A3o+Paulo%26x%3D1"
