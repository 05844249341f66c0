"""Servers on the official SDKs give no false alarm."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from ahead import ahead
from support import POLLING_SERVER, hookproof, in_a_private_network, needs_namespace, write_files

pytestmark = needs_namespace

PYTHON_SERVER = """
try:
    from mcp.server.mcpserver import MCPServer
except ImportError:
    from mcp.server.fastmcp import FastMCP as MCPServer
import sys
from pydantic import BaseModel

class Note(BaseModel):
    text: str
    tags: list[str] = []

server = MCPServer("notes")

@server.tool()
def keep(note: Note, copies: int = 2) -> Note:
    return note

@server.tool()
def crash() -> str:
    raise RuntimeError("on purpose")

server.run(*sys.argv[1:])
"""
# Runs inside a private network: starts a server, waits for its port, and checks its URL.
OVER_HTTP = """
import socket, subprocess, sys, time
from urllib.parse import urlsplit
url, *argv = sys.argv[1:]
server = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
while server.poll() is None and socket.socket().connect_ex(("127.0.0.1", urlsplit(url).port)):
    time.sleep(0.05)
sys.exit(subprocess.run([sys.executable, "-m", "hookproof", "check", "-v", "--mcp", url]).returncode)
"""
COMMANDS = [
    "npx mcp-server-everything",
    "node_modules/.bin/mcp-server-memory",
    "node_modules/.bin/mcp-server-filesystem .",
    "v1/bin/python server.py",
]
PARTLY_UNTESTED = COMMANDS[:2]  # a tool downloads a file, or writes into node_modules
ON_HTTP = [
    ("3001/mcp", ["node_modules/.bin/mcp-server-everything", "streamableHttp"]),
    ("3001/sse", ["node_modules/.bin/mcp-server-everything", "sse"]),
    ("8000/mcp", ["v1/bin/python", "server.py", "streamable-http"]),
    ("8000/sse", ["v1/bin/python", "server.py", "sse"]),
    ("8000/mcp", [sys.executable, "server.py", "streamable-http"]),
    ("8000/sse", [sys.executable, "server.py", "sse"]),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("servers"), {"server.py": PYTHON_SERVER, "package.json": "{}"})


@pytest.fixture(scope="module")
def installed(folder):
    packages = [f"@modelcontextprotocol/server-{name}" for name in ("everything", "memory", "filesystem")]
    options = ["--ignore-scripts", "--silent", "--no-audit", "--no-fund", "--prefer-offline"]
    with subprocess.Popen(["npm", "install", *options, *packages], cwd=folder) as npm:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "v1"], check=True)
        pip = [sys.executable, "-m", "pip", "--python", folder / "v1/bin/python"]
        subprocess.run([*pip, "install", "-q", "mcp>=1.30,<2"], check=True)
    assert npm.returncode == 0
    return folder


def over_stdio(command, folder):
    return hookproof("check", "-v", "--mcp", command, cwd=folder)


def over_http(place, argv, folder):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    script = [sys.executable, "-c", OVER_HTTP, f"http://127.0.0.1:{place}", *argv]
    return subprocess.run(
        in_a_private_network(script, folder), cwd=folder, env=env, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def checked(installed):
    def run(case):
        return over_stdio(case, installed) if case in COMMANDS else over_http(*case, installed)

    yield from ahead([*COMMANDS, *ON_HTTP], run, 3)


def assert_passes(done, warnings=()):
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.findall(r"^WARN (\S+)", done.stdout, re.MULTILINE) == [*warnings], done.stdout
    for contract in ("tools.call", "tools.output", "wire.lines", "wire.ping", "exit.eof", "exit.sigterm"):
        assert f"PASS mcp.{contract}" in done.stdout


def test_the_python_sdk(folder):
    assert_passes(over_stdio(shlex.join([sys.executable, "server.py"]), folder))


def test_the_python_sdk_with_a_stream_to_resume_and_a_header_to_send(tmp_path):
    done = over_http("8000/mcp", [sys.executable, POLLING_SERVER, "8000"], tmp_path)

    assert done.returncode == 0 and "WARN" not in done.stdout, done.stdout + done.stderr
    assert "PASS mcp.tools.call" in done.stdout and "PASS mcp.http.headers" in done.stdout


@pytest.mark.installs
@pytest.mark.parametrize("command", COMMANDS)
def test_over_stdio(command, checked):
    assert_passes(checked(command), ["gate.untested"] * (command in PARTLY_UNTESTED))


@pytest.mark.installs
@pytest.mark.parametrize("case", ON_HTTP, ids=lambda case: f"{case[1][0].split('/')[0] or 'v2'} {case[0]}")
def test_over_http(case, checked):
    done = checked(case)
    assert (done.returncode, "PASS mcp.errors.tool" in done.stdout) == (0, True), done.stdout + done.stderr
