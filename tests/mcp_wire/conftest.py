import json
import subprocess

import pytest

from hookproof.fakes import mcp as fake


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
