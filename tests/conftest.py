"""Fixtures that tests in several folders use."""

import json
import os
import subprocess

import pytest
from chores.stored_traces import current_traces

from hookproof.cli import main
from hookproof.fakes import mcp as fake

pytest.register_assert_rewrite("contracts.blame", "harness.scenarios.scripted")


def pytest_terminal_summary(terminalreporter):
    if not current_traces():
        terminalreporter.line(
            "The stored traces are out of date, so every fixture is played. See ./run traces."
        )


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command line, in this process and in `tmp_path`. Returns the exit code, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)

    def run(*arguments):
        code = main([*map(str, arguments)])
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def git(tmp_path):
    def run(*arguments, cwd=tmp_path):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}
        settings = ("user.name=Ada", "user.email=ada@example.com", "init.defaultBranch=main")
        argv = ["git", *(word for setting in settings for word in ("-c", setting)), *map(str, arguments)]
        return subprocess.run(argv, cwd=cwd, env=env, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def fake_server(tmp_path):
    """Gives the command line of a fake that records in `calls.jsonl`."""

    def command(fixture):
        (tmp_path / "server.json").write_text(json.dumps(fixture))
        return fake.command(tmp_path / "server.json", tmp_path / "calls.jsonl")

    return command


@pytest.fixture
def listening():
    """Starts a server that prints its URL, and gives that."""
    started = []

    def start(argv):
        started.append(subprocess.Popen(argv, stdout=subprocess.PIPE, text=True))
        return started[-1].stdout.readline().strip()

    yield start
    for process in started:
        process.kill()
        process.communicate()
