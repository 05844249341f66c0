"""Servers on the official SDKs give no false alarm."""

import os
import shlex
import subprocess
import sys

import pytest

from hookproof import check
from support import needs_namespace, problems, write_files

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


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("servers"), {"server.py": PYTHON_SERVER, "package.json": "{}"})


@pytest.fixture(scope="module")
def installed(folder):
    packages = [f"@modelcontextprotocol/server-{name}" for name in ("everything", "memory", "filesystem")]
    subprocess.run(["npm", "install", "--ignore-scripts", "--silent", *packages], cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "v1"], check=True)
    subprocess.run([folder / "v1/bin/pip", "install", "-q", "mcp>=1.30,<2"], check=True)
    return folder


def passes(command):
    report = check(mcp=[command])
    assert problems(report) == []
    passed = {result.contract for result in report.targets[0].results if result.status == "pass"}
    assert {"mcp.tools.call", "mcp.tools.output", "mcp.exit.eof", "mcp.exit.sigterm"} <= passed


def test_the_python_sdk(folder, monkeypatch):
    monkeypatch.chdir(folder)
    passes(shlex.join([sys.executable, "server.py"]))


@pytest.mark.installs
@pytest.mark.parametrize(
    "command",
    [
        "v1/bin/python server.py",
        "npx mcp-server-everything",
        "node_modules/.bin/mcp-server-memory",
        "node_modules/.bin/mcp-server-filesystem .",
    ],
)
def test_over_stdio(command, installed, monkeypatch):
    monkeypatch.chdir(installed)
    passes(command)


@pytest.mark.installs
@pytest.mark.parametrize(
    ("place", "argv"),
    [
        ("3001/mcp", ["node_modules/.bin/mcp-server-everything", "streamableHttp"]),
        ("3001/sse", ["node_modules/.bin/mcp-server-everything", "sse"]),
        ("8000/mcp", ["v1/bin/python", "server.py", "streamable-http"]),
        ("8000/sse", ["v1/bin/python", "server.py", "sse"]),
        ("8000/mcp", [sys.executable, "server.py", "streamable-http"]),
        ("8000/sse", [sys.executable, "server.py", "sse"]),
    ],
)
def test_over_http(place, argv, installed):
    private = ["bwrap", "--unshare-net", "--unshare-pid", "--die-with-parent", "--ro-bind", "/", "/"]
    private += ["--dev", "/dev", "--bind", installed, installed]
    env = {"PATH": os.environ["PATH"], "HOME": str(installed), "TMPDIR": str(installed)}
    script = [sys.executable, "-c", OVER_HTTP, f"http://127.0.0.1:{place}", *argv]
    done = subprocess.run([*private, *script], cwd=installed, env=env, capture_output=True, text=True)
    assert (done.returncode, "PASS mcp.errors.tool" in done.stdout) == (0, True), done.stdout + done.stderr
