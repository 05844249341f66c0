"""The reference plugin, as setup installs it, with its real servers in the real OpenCode."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from hookproof.engine.lab import Lab
from hookproof.fakes.world_extras import STEP_FILE
from hookproof.hosts.opencode.choice import open_host
from hookproof.hosts.opencode.discover import discover
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import (
    Compact,
    Exit,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    ToolCall,
    Turn,
    Wait,
)
from hookproof.sandbox.toolchain import runtime_of
from support import write_files

pytestmark = pytest.mark.real_host

TITLE = "The cache key holds the process id"
REPORT = "The importer reads each file twice, once to count its rows and once to parse them."
SAVE = ToolCall(
    "cortex_cortex_save",
    {"project": "project", "title": TITLE, "content": "Use the path instead."},
)
TASK = ToolCall("task", result=f"{REPORT} <private>REPORT-SECRET</private>")
FIRST = Turn(["Fix the cache. The key is <private>PROMPT-SECRET</private>."], [SAVE, TASK])
SECOND = Turn(["Go on with the cache."], [ToolCall("cortex_cortex_context", {"project": "project"})])


@dataclass
class EarlierFiles:
    files: dict
    authority = None

    def furnish(self, folders):
        write_files(folders.home / ".cortex", self.files)
        write_files(folders.world, {STEP_FILE: ""})


def start(config, steps, earlier):
    """The plugin starts `cortex-ref serve`, and the host `cortex-ref mcp`. Gives the database too."""
    [target] = discover(str(config))
    command = json.loads((config / "opencode.json").read_text())["mcp"]["cortex"]["command"]
    world = OpenCodeWorld(mcp_servers={"cortex": command}, extras=EarlierFiles(earlier))
    with Lab(host="real") as lab:
        host = open_host(LoadedPlugin(target), lab)
        host.readable.update(runtime_of(Path(sys.executable).parent))
        trace = host.play(
            OpenCodeScenario("a start", [Wait(1), Open(), *steps, Exit()], world, keeps_files=True)
        )
    assert not trace.noted("failed") and not trace.noted("session-error")
    return trace, {Path(path).name: data for path, data in trace.files.items() if "/.cortex/" in path}


def test_two_starts_of_the_host(tmp_path):
    setup = [Path(sys.executable).with_name("cortex-ref"), "setup", "opencode"]
    subprocess.run(setup, env={"HOME": str(tmp_path)}, check=True, capture_output=True)
    config = tmp_path / ".config/opencode"

    first, stored = start(config, [FIRST], {})
    second, _ = start(config, [SECOND, Compact()], stored)

    for trace in (first, second):
        requests = [request for request in trace.model if request.purpose == "agent"]
        assert requests and all("Memory Protocol" in request.system[0] for request in requests)
        assert 'pass project "project"' in requests[0].system[0]
        assert "cortex_cortex_save" in trace.noted("request")[-2]["tools"]

    # The plugin puts no memory in the system prompt. The protocol has the model ask, and compaction is told.
    before, after, compaction = (request for request in second.model if request.purpose != "title")
    assert "cortex_cortex_context" in before.system[0] and TITLE not in before.text
    assert TITLE in after.messages[-1][1]
    assert f"] {TITLE}" in compaction.text.rpartition("</conversation>")[2]

    assert not any(b"SECRET" in data for data in stored.values())
    with closing(sqlite3.connect(write_files(tmp_path / "stored", stored) / "cortex-ref.db")) as database:
        everything = "\n".join(database.iterdump())
        kinds = dict(database.execute("select content, type from observations"))
    assert kinds[f"{REPORT} [REDACTED]"] == "passive"
    assert "Use the path instead." in kinds
    assert "Fix the cache. The key is [REDACTED]." in everything
    assert "SECRET" not in everything
