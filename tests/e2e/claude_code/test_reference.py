"""The reference plugin with its real servers, in the real host."""

import re
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

import cortex_ref
from e2e.claude_code.driving import host_for, sent_to_the_model
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall, Turn, UserPermissions
from hookproof.model.scenario import Event
from hookproof.sandbox.toolchain import runtime_of

pytestmark = [pytest.mark.real_host, pytest.mark.real_host_short]

PROGRAM = Path(sys.executable).with_name("cortex-ref")
TITLE = "The cache key holds the process id"
REPORT = "The importer reads each file twice, once to count its rows and once to parse them."
MEMORY = {"project": "project", "title": TITLE, "content": "Use the path."}
CALLS = [
    ToolCall("mcp__plugin_cortex_cortex__cortex_save", {f"tool_input.{k}": v for k, v in MEMORY.items()}),
    ToolCall("Agent", {"tool_input.prompt": f"{REPORT} <private>REPORT-SECRET</private>"}),
]
START = Event("SessionStart", variant="startup")
STEPS = [
    START,
    Turn("Fix the cache. The key is <private>PROMPT-SECRET</private>.", CALLS),
    Event("SessionEnd"),
    START,
]


def test_two_starts_of_the_host(lab):
    """The plugin starts `cortex-ref serve`, and the host `cortex-ref mcp`."""
    host = host_for(Path(cortex_ref.__file__).with_name("plugins") / "claude-code", lab)
    host.toolchain = replace(host.toolchain, runtimes=host.toolchain.runtimes | {*runtime_of(PROGRAM.parent)})
    world = HookWorld(permissions=UserPermissions(preapproved=True), mcp_fakes={})
    with host.session(HookScenario("reference", STEPS, world, background_grace=0)) as session:
        places = session.driver.setting.places
        (places.world / "bin/cortex").unlink(missing_ok=True)
        (places.world / "bin/cortex").symlink_to(PROGRAM)
        trace = host.play_in(session)
        stored = b"".join(file.read_bytes() for file in (places.home / ".cortex").iterdir() if file.is_file())
        with closing(sqlite3.connect(places.home / ".cortex/cortex-ref.db")) as database:
            observations = database.execute("SELECT type, title, content FROM observations").fetchall()

    first, second = ("\n".join(f.outcome.model) for f in trace.firings if f.event == START)
    assert not any(run.answer.error for run in trace.runs)
    assert "cortex_save" in first and first in sent_to_the_model(session)
    assert TITLE not in first and TITLE in second
    assert any(kind == "passive" and REPORT in content for kind, _, content in observations)
    assert any(title == TITLE and "Use the path." in content for _, title, content in observations)
    assert re.findall(rb"\w+-SECRET", stored) == []
