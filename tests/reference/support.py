"""Drivers for the API, the server process and the plugin's hooks."""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from hypothesis import settings

import cortex_ref
from cortex_ref.memory import Api, Request

PLUGIN_ROOT = Path(cortex_ref.__file__).parent / "plugins" / "claude-code"
CORTEX_REF = [sys.executable, "-c", "import sys; from cortex_ref.cli import main; sys.exit(main())"]
SESSION = {"id": "s1", "project": "shop", "directory": "/src/shop"}
OBSERVATION = {"session_id": "s1", "project": "shop", "title": "Cart", "content": "Totals round down."}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)


class Clock:
    """The real time, set back by `seconds_ago`."""

    def __init__(self):
        self.start = time.time()
        self.seconds_ago = 0

    def __call__(self):
        return self.start - self.seconds_ago


class RecordingApi(Api):
    """The real API, except where `override` returns a response."""

    def __init__(self, store):
        super().__init__(store)
        self.store = store
        self.requests = []
        self.override = lambda request: None
        self.released = threading.Event()

    def handle(self, request):
        self.requests.append(request)
        return self.override(request) or super().handle(request)

    def call(self, method, target, body=None, headers=None):
        encoded = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        return super().handle(Request(method, target, headers or {}, encoded))

    def save(self, **fields):
        self.call("POST", "/api/sessions", SESSION)
        return self.call("POST", "/api/observations", OBSERVATION | fields)

    def get(self, target):
        return self.call("GET", target).json()


def fetch(port, method, target, body=None, headers=None):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, target, body and json.dumps(body), headers or {})
        response = connection.getresponse()
        return response.status, json.load(response)


@contextmanager
def refusing_port():
    """Bound but not listening, so that nothing else can answer there."""
    with socket.socket() as placeholder:
        placeholder.bind(("127.0.0.1", 0))
        yield placeholder.getsockname()[1]


@dataclass
class HookRun:
    stdout: str
    stderr: str

    @property
    def outcome(self):
        return json.loads(self.stderr)["outcome"] if self.stderr else None


class Plugin:
    """A copy of the plugin, under a path with a space, in a scratch home."""

    def __init__(self, home, port):
        self.home = home
        self.root = shutil.copytree(PLUGIN_ROOT, home / "my plugins" / "cortex")
        self.data = home / "plugin data"
        self.project = home / "shop"
        self.project.mkdir()
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "GIT_CEILING_DIRECTORIES": str(home),
            "CLAUDE_PLUGIN_DATA": str(self.data),
            "CORTEX_HTTP_PORT": str(port),
        }

    def execute(self, script, stdin, environment):
        return subprocess.run(
            [self.root / "scripts" / f"{script}.sh"],
            input=stdin,
            env=self.environment | environment,
            cwd=self.project,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )

    def run(self, script, environment=None, **fields):
        event = {"session_id": "s1", "cwd": str(self.project), **fields}
        done = self.execute(script, json.dumps(event), environment or {})
        assert done.returncode == 0, done.stderr
        return HookRun(done.stdout, done.stderr)

    def later_prompt(self, environment=None, **fields):
        self.run("user-prompt-submit", **fields)
        return self.run("user-prompt-submit", environment, **fields)

    def capture(self, report, environment=None, **fields):
        fields = {"agent_type": "Explore", "last_assistant_message": report} | fields
        return self.run("subagent-stop", environment, **fields)

    def install_program(self, name, script):
        program = self.home / "bin" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        self.environment["PATH"] = f"{program.parent}:{self.environment['PATH']}"
