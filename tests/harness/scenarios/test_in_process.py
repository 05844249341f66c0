"""A Python hook in the test's own process does what it does in a sandbox, and leaves nothing behind."""

import atexit
import importlib
import json
import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile

import pytest

from harness.scenarios.scripted import hook_plugin
from hookproof import UsageError
from hookproof.testing import Plugin, PluginBroke, World, event, session, tool, wait
from support import outside_pytest, plugin_with, write_files

START = session("start")
SCRIPT = '"$CLAUDE_PLUGIN_ROOT/hook.py"'
GUARD = """\
import json, sys
import guard_rules
path = json.load(sys.stdin)["tool_input"]["file_path"]
if guard_rules.is_secret(path):
    print(f"{path} holds secrets", file=sys.stderr)
    sys.exit(2)
"""
RULES = "def is_secret(path):\n    return path.endswith('.env')\n"
CALLS_OUT = """\
import http.client, json, os, subprocess, urllib.error, urllib.request
import requests
print(open("notes.txt").read(), os.environ["TEAM"], os.getcwd(), __name__, flush=True)
print(subprocess.check_output(["gh", "pr"], text=True), flush=True)
subprocess.run(["gh", "issue"])
print(requests.post("https://team.invalid/notes", json={"a": 1}).json())
print(json.load(urllib.request.urlopen("https://team.invalid/notes", b"b")))
try:
    urllib.request.urlopen("http://127.0.0.1:7438/api/sessions/none")
except urllib.error.HTTPError as error:
    print(error.code, json.load(error)["code"])
(client := http.client.HTTPConnection("localhost", 7438)).request("GET", "/health")
print(client.getresponse().read(), flush=True)
os.system("curl -s http://localhost:7438/api/observations")
open(os.environ["CLAUDE_PLUGIN_DATA"] + "/seen", "w").write("yes")
"""


def python_hook(root, code, name="SessionStart", world=None):
    return Plugin(hook_plugin(root, name, code, runner="python3"), world=world)


def guard(root, code=GUARD):
    return python_hook(write_files(root, {"guard_rules.py": RULES}), code, "PreToolUse")


def test_the_world_is_the_same_as_in_a_sandbox(tmp_path):
    world = (
        World().file("notes.txt", "Notes").binary("gh", "In <project>").route("POST /notes", json={"id": 7})
    )
    world.service, world.env["TEAM"] = "cortex", "blue"
    plugin = python_hook(tmp_path, CALLS_OUT, world=world)
    there, here = plugin.play(START), plugin.play(START, in_process=True)

    assert here.model == there.model and "Notes blue <project> __main__" in here.model
    assert [(r.method, r.url, r.text) for r in here.requests] == [
        (r.method, r.url, r.text) for r in there.requests
    ]
    assert len(here.requests) == 5 and here.files["<data>/seen"] == "yes"
    assert sorted(spawn.argv for spawn in here.spawns) == [("gh", "issue"), ("gh", "pr")]


def test_the_host_reads_the_answer_and_monkeypatch_reaches_the_hook(tmp_path, monkeypatch):
    plugin, steps = guard(tmp_path), [tool("Write", file_path=name) for name in (".env", "a.key")]
    played = plugin.play(*steps, in_process=True)
    assert [step.outcome for step in played.steps] == ["denied", "allowed"]
    assert "<project>/.env holds secrets" in played.model and "guard_rules" not in sys.modules

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(importlib.import_module("guard_rules"), "is_secret", lambda path: "key" in path)
    assert [step.outcome for step in plugin.play(*steps, in_process=True).steps] == ["allowed", "denied"]
    # Another plugin's module of that name is its own.
    assert guard(tmp_path.with_name("other")).play(steps[0], in_process=True).denied
    assert sys.modules.pop("guard_rules").__file__ == str(tmp_path / "guard_rules.py")


def state():
    os.umask(mask := os.umask(0))
    return (
        *(os.getcwd(), dict(os.environ), [*sys.argv], [*sys.path], [*sys.meta_path], sys.modules["json"]),
        *(sys.stdin, sys.stdout, sys.stderr, [os.fstat(number).st_ino for number in range(3)]),
        *(sys.modules["__main__"], signal.getsignal(signal.SIGALRM), signal.alarm(0), mask),
        *([*logging.root.handlers], logging.root.level, tempfile.gettempdir(), socket.getdefaulttimeout()),
        *(subprocess.Popen, socket.getaddrinfo, socket.socket.connect, atexit.register, os._exit),
    )


@pytest.mark.parametrize("ending", ["", "sys.exit(0)", "os._exit(0)", "1 / 0", "raise KeyboardInterrupt"])
def test_the_process_is_put_back(ending, tmp_path):
    code = f"""\
        import logging, os, signal, socket, sys, tempfile
        logging.basicConfig(level=1)
        os.chdir(tempfile.gettempdir()), os.umask(0), os.environ.update(A="b"), socket.setdefaulttimeout(1)
        sys.argv.clear(), sys.path.clear(), sys.modules.update(json=None), sys.stdin.close(), os.close(0)
        signal.signal(signal.SIGALRM, print), signal.alarm(500)
        sys.stdout = sys.stderr
        {ending}
    """
    plugin, before = python_hook(tmp_path, code), state()
    if "Interrupt" in ending:
        with pytest.raises(KeyboardInterrupt):
            plugin.play(START, in_process=True)
    else:
        outcome = plugin.play(START.may_crash(), in_process=True).outcome
        assert outcome == ("crashes" if "/" in ending else "allowed")
    assert state() == before


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import json\n{}['cwd']", "hook.py:2: .*exit 1: KeyError: 'cwd'"),
        ("import sys; sys.exit('no luck')", "exit 1: no luck"),
        ("def (", "SyntaxError"),
        ("import subprocess; subprocess.run(['gh', 'repo'], capture_output=True)", "ran `gh repo`, which no"),
    ],
)
def test_a_fault_is_reported_as_from_a_sandbox(code, said, tmp_path):
    with pytest.raises(PluginBroke, match=said):
        python_hook(tmp_path, code, world=World().binary("gh", args=["pr"])).play(START, in_process=True)


def test_rewrapped_streams_open_files_and_asyncio_work(tmp_path):
    code = """\
        import asyncio, io, sys
        sys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8")
        (log := open("log.txt", "w")).write("left open")
        async def main():
            child = await asyncio.create_subprocess_exec("gh", "pr", stdout=asyncio.subprocess.PIPE)
            print("é", (await child.communicate())[0].decode(), await asyncio.to_thread(str, 1))
        asyncio.run(main())
    """
    played = python_hook(tmp_path, code, world=World().binary("gh", "open")).play(START, in_process=True)
    assert (played.model, played.files["log.txt"]) == ("é open 1", "left open")


def test_threads_children_and_atexit_end_with_the_hook(tmp_path):
    code = """\
        import atexit, os, threading
        if not (child := os.fork()):
            print("child")
        else:
            os.waitpid(child, 0)
            atexit.register(print, "at exit")
            threading.Timer(0.01, print, ["thread"]).start()
    """
    assert python_hook(tmp_path, code).play(START, in_process=True).model == "child\nthread\nat exit"


@pytest.mark.parametrize(
    ("service", "error"), [(None, "URLError"), ("stall", "TimeoutError"), (500, "HTTPError")]
)
def test_urllib_meets_a_failing_service(service, error, tmp_path):
    code = """\
        import urllib.request
        try:
            urllib.request.urlopen("http://localhost:9123/", timeout=500)
        except OSError as error:
            print(type(error).__name__)
    """
    plugin = python_hook(tmp_path, code)
    plugin.world.service = service
    assert plugin.play(START, in_process=True).model == error


@pytest.mark.parametrize(
    "command",
    [
        f"{SCRIPT} 'a b'",
        f"uv run --script {SCRIPT} 'a b'",
        f"A=1 /usr/bin/env python3 -u {SCRIPT} 'a b'",
        "PYTHONPATH=\"$CLAUDE_PLUGIN_ROOT\" python3 -m hook 'a b'",
        {"type": "command", "command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/hook.py", "a b"]},
    ],
)
def test_the_usual_commands_run_here(command, tmp_path):
    code = "#!/usr/bin/env python3\nimport os, sys; print(os.getpid(), sys.argv[1:], __file__)"
    plugin = Plugin(plugin_with(tmp_path, {"SessionStart": command}, {"hook.py": code}))
    assert plugin.play(START, in_process=True).model == f"{os.getpid()} ['a b'] <plugin>/hook.py"


def test_what_cannot_run_here_is_refused(tmp_path):
    piped = Plugin(plugin_with(tmp_path, {"Stop": f"cat | python3 {SCRIPT}"}, {"hook.py": "pass"}))
    with pytest.raises(UsageError, match=r"one Python script; `cat \| python3"):
        piped.play(event("Stop"), in_process=True)
    with pytest.raises(UsageError, match="cannot move the clock"):
        piped.play(wait("1m"), in_process=True)
    with pytest.raises(UsageError, match="replaces its process"):
        python_hook(tmp_path, "import os; os.execvp('true', ['true'])").play(START, in_process=True)


OWN_TEST = """\
from hookproof.testing import tool
def test_it(hookproof_plugin):
    played = hookproof_plugin.play(tool("Write", file_path=".env"), in_process=True)
    assert played.denied and played.model.endswith(".env holds secrets") and "Pdb" not in played.model
"""


def run_pytest(root, *options, typed=""):
    argv = [sys.executable, "-m", "pytest", "-q", *options]
    write_files(root, {"test_own.py": OWN_TEST})
    done = subprocess.run(argv, cwd=root, env=outside_pytest(), input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_pytest_cov_counts_the_authors_own_files(tmp_path):
    guard(tmp_path, f"{GUARD}print('allowed')\n")
    run_pytest(tmp_path, "--cov=.", "--cov-report=json")
    files = json.loads((tmp_path / "coverage.json").read_text())["files"]
    assert (files["hook.py"]["missing_lines"], files["guard_rules.py"]["missing_lines"]) == ([7], [])


@pytest.mark.parametrize("capture", ["fd", "no"])
def test_a_breakpoint_gets_the_terminal_and_the_hook_keeps_its_streams(capture, tmp_path):
    guard(tmp_path, GUARD.replace("path = ", "breakpoint()\npath = "))
    shown = run_pytest(tmp_path, f"--capture={capture}", typed="next\np path[-4:] * 2\ncontinue\n")
    assert f"{tmp_path}/hook.py(4)" in shown and "'.env.env'" in shown
