"""What a hook can reach, and what is left when hookproof ends."""

import json
import os
import signal
import socket
import subprocess
import sys
import uuid

import psutil
import pytest

from hookproof import check
from hookproof.sandbox.files import find_shipment, snapshot
from support import ISOLATIONS, hookproof, plugin_with, problems, wait_until, write_files


def handler_of(root, *options, env=None):
    return json.loads(hookproof("fire", root, "Stop", "--format", "json", *options, env=env).stdout)[
        "handlers"
    ][0]


def running(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [""])[0] == mark]


def daemon(mark):
    """A process that leaves its session, drops its environment and ignores SIGTERM."""
    return f"setsid env -i bash -c \"trap '' TERM; exec -a {mark} sleep 120\" </dev/null >/dev/null 2>&1 &"


def test_portable_keeps_curl_from_a_real_service_on_the_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        root = plugin_with(tmp_path, {"Stop": f"curl -s -m 5 http://127.0.0.1:{ours.getsockname()[1]}/"})
        assert handler_of(root, "--isolation", "portable")["exit"] == 7
        ours.setblocking(False)
        with pytest.raises(BlockingIOError):
            ours.accept()


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_the_authors_files_and_home_never_change(isolation, tmp_path, monkeypatch):
    vandal = 'cd "$CLAUDE_PLUGIN_ROOT"; date | tee link shared ~/.profile; rm notes.md; chmod 0 hooks'
    root = plugin_with(
        tmp_path / "repo/plugin", {"SessionEnd": vandal}, {"notes.md": "a", "../shared.md": "b"}
    )
    (tmp_path / "repo/.git").mkdir()
    (root / "link").symlink_to(root / "notes.md")
    (root / "shared").symlink_to("../shared.md")
    monkeypatch.setenv("HOME", str(write_files(tmp_path / "home", {".profile": "c"})))
    before = snapshot(tmp_path)

    assert "claude.state.install-folder" in {
        result.contract for result in problems(check([root], isolation=isolation))
    }
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_daemon_is_reported_and_does_not_outlive_the_run(isolation, tmp_path):
    mark = f"daemon-{uuid.uuid4().hex}"
    root = plugin_with(tmp_path, {"Setup": daemon(mark)})
    found = {result.contract: result for result in problems(check([root], isolation=isolation))}

    assert found.keys() == {"claude.limits.leftover", "claude.env.macos"}  # which has no setsid
    assert mark in found["claude.limits.leftover"].message
    assert running(mark) == []


@pytest.mark.parametrize("isolation", ISOLATIONS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing(stop, isolation, tmp_path):
    mark = f"daemon-{uuid.uuid4().hex}"
    root = plugin_with(tmp_path / "plugin", {"SessionStart": f"{daemon(mark)} sleep 60"})
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    argv = [sys.executable, "-m", "hookproof", "check", "--isolation", isolation, root]
    with subprocess.Popen(
        argv, env={**os.environ, "TMPDIR": str(scratch)}, stderr=subprocess.PIPE
    ) as process:
        wait_until(lambda: running(mark))
        process.send_signal(stop)
        assert process.communicate()[1] == b""

    wait_until(lambda: not running(mark))
    if stop != signal.SIGKILL:
        assert (process.returncode, os.listdir(scratch)) == (128 + stop, [])


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_hook_that_signals_its_parent_is_still_judged(isolation, tmp_path):
    root = plugin_with(tmp_path, {"Stop": "kill -TERM $PPID; echo alive"})
    assert handler_of(root, "--isolation", isolation)["stdout"] == "alive\n"


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_virtualenv_under_a_hidden_folder_still_runs(isolation, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    write_files(tmp_path / "editable", {"policy.py": "NAME = 'found'"})
    next((tmp_path / "venv").glob("lib/*/site-packages")).joinpath("a.pth").write_text(
        f"{tmp_path}/editable\n"
    )
    root = plugin_with(tmp_path / "plugin", {"Stop": "python3 -c 'import policy; print(policy.NAME)'"})
    env = {"PATH": f"{tmp_path}/venv/bin:{os.environ['PATH']}"}
    assert handler_of(root, "--isolation", isolation, env=env)["stdout"] == "found\n"


def test_only_what_git_would_ship_is_copied(tmp_path):
    root = write_files(tmp_path / "repo/plugin", {"a.sh": "", "dist/b.js": "", "../.gitignore": "dist\n"})
    subprocess.run(["git", "init", "-q", root.parent], check=True)
    (root / "outside").symlink_to(write_files(tmp_path, {"private.txt": ""}) / "private.txt")
    (root / "loop").symlink_to("loop")
    assert find_shipment(root).files == ("a.sh",)


def test_portable_sends_no_literal_to_a_hook_that_would_execute_it(tmp_path):
    outside = tmp_path / "outside"
    hook = f'call=$(jq -r .tool_input.command); [ "$call" = "touch {outside}" ]; eval "$call" >/dev/null'
    handlers = [
        {"type": "command", "command": hook},
        {"type": "command", "command": hook, "if": f"Bash(touch {outside})"},
    ]
    report = check(
        [plugin_with(tmp_path / "plugin", {"PreToolUse": [{"hooks": handlers}]})], isolation="portable"
    )

    assert "claude.input.executed" in {result.contract for result in problems(report)}
    assert not outside.exists()
