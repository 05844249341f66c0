"""Helpers that the tests share."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from hookproof.analysers.javascript import find_oxlint
from hookproof.analysers.shell import find_shellcheck
from hookproof.cli import main
from hookproof.sandbox.bubblewrap import namespace_obstacle
from hookproof.sandbox.canary import landlock_obstacle

needs_namespace = pytest.mark.skipif(bool(namespace_obstacle()), reason=str(namespace_obstacle()))
needs_bun = pytest.mark.skipif(not shutil.which("bun"), reason="Bun is not on PATH")
needs_analysers = pytest.mark.skipif(
    not (find_shellcheck() and find_oxlint()), reason="ShellCheck or oxlint is not on PATH"
)
needs_landlock = pytest.mark.skipif(bool(landlock_obstacle()), reason=str(landlock_obstacle()))
CONFINING = [pytest.param("namespace", marks=needs_namespace), pytest.param("landlock", marks=needs_landlock)]
ISOLATIONS = [*CONFINING, "portable"]
PORTABLE_IF_THOROUGH = [ISOLATIONS[0], pytest.param("portable", marks=pytest.mark.thorough)]
POLLING_SERVER = str(Path(__file__).with_name("polling_server.py"))
ABOUT_A_SIMPLE_GUARD = (".guard.spelling", ".guard.mention")
_PATH = os.environ["PATH"]


def write_files(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.chmod(0o755 if path.read_bytes().startswith(b"#!") else 0o644)
    return root


def plugin_with(root, hooks, files=None):
    """`hooks` maps events to a command, a handler, or the list of entries itself."""

    def entries(value):
        if isinstance(value, list):
            return value
        return [{"hooks": [{"type": "command", "command": value} if isinstance(value, str) else value]}]

    table = {"hooks": {event: entries(value) for event, value in hooks.items()}}
    generated = {
        ".claude-plugin/plugin.json": '{"name": "probe"}',
        "hooks/hooks.json": json.dumps(table, indent=1),
    }
    return write_files(root, {**generated, **(files or {})})


def hookproof(*arguments, env=None, cwd=None):
    """The command line. For a process of its own, give `env`; an empty one will do."""
    words = [*map(str, arguments)]
    # What hookproof finds on PATH it remembers, and a thread can set no signal handler.
    if env is None and os.environ["PATH"] == _PATH and threading.current_thread() is threading.main_thread():
        return _in_this_process(words, cwd)
    argv = [sys.executable, "-m", "hookproof", *words]
    return subprocess.run(argv, capture_output=True, text=True, env={**os.environ, **(env or {})}, cwd=cwd)


def _in_this_process(words, cwd):
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with chdir(cwd or "."), redirect_stdout(stdout), redirect_stderr(stderr), ExitStack() as handlers:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            handlers.callback(signal.signal, number, signal.getsignal(number))
        code = main(words)
    stdout.seek(0), stderr.seek(0)
    return subprocess.CompletedProcess(words, int(code), stdout.read(), stderr.read())


def in_a_private_network(argv, folder):
    """A command that has only a loopback of its own, and can write only in `folder`."""
    private = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"]
    return [*private, "--dev", "/dev", "--proc", "/proc", "--bind", folder, folder, *argv]


def outside_pytest():
    """The environment, for a pytest that must not take itself for a worker of this one."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}


def unsound(results):
    """Less the two warnings that any guard of one line earns. Their own tests ask for them by name."""
    found = (result for result in results if result.status not in ("pass", "skip"))
    return [r for r in found if not (r.status == "warn" and r.contract.endswith(ABOUT_A_SIMPLE_GUARD))]


def problems(report):
    return unsound(result for target in report.targets for result in target.results)


def faults(report):
    """Its problems, less the warning that a remote server is not contacted."""
    return [r for r in problems(report) if r.contract != "gate.untested" or "is remote" not in r.message]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def path_without(folder, *missing):
    """A PATH with the usual programs, less some."""
    folder.mkdir()
    usual = ("sh", "bash", "cat", "tee", "env", "jq", "git", "curl", "node", "timeout", "bwrap")
    programs = {name: shutil.which(name) for name in usual} | {"python3": os.path.realpath(sys.executable)}
    for name, real in programs.items():
        if real and name not in missing:
            (folder / name).symlink_to(real)
    return {"PATH": str(folder)}


def each_example(examples, *, one_in=None):
    """With `one_in`, only the first example of one contract in so many. The rest wait for `-m thorough`."""
    contracts = [example.contract for example in examples]
    usual = {contracts.index(contract) for contract in [*dict.fromkeys(contracts)][::one_in]}
    cases = [
        pytest.param(
            example,
            id=f"{example.contract}: {example.name}",
            marks=[pytest.mark.thorough] if one_in and number not in usual else [],
        )
        for number, example in enumerate(examples)
    ]
    return pytest.mark.parametrize("example", cases)
