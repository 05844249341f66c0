"""The simulated OpenCode does what the real one was recorded doing."""

import json
import re

import pytest

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.discover import discover
from hookproof.hosts.opencode.host import Host
from hookproof.hosts.opencode.plugin import Plugin
from hookproof.hosts.opencode.scenario import Compact, Delete, Exit, Open, Publish, Scenario, ToolCall, Turn
from hookproof.sandbox.lab import Lab
from support import needs_bun, write_files

pytestmark = needs_bun

ROWS = json.loads((facts.FOLDER / "recordings/behaviour.json").read_text())
PRELUDE = """const note = (text) => console.log(text)
const make = (n) => async () => (note("init " + n), { "chat.message": async () => note("hook " + n) })
"""
CALLS = {"bash": "bash", "mcp": facts.MCP_TOOL, "task": "task", "greet": "greet"}


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


def play(lab, folder, module, steps, file="p.ts"):
    [target] = discover(str(write_files(folder, {f".opencode/plugins/{file}": module})))
    return Host(Plugin(target), lab).play(Scenario("test", steps))


def summary(request, commands):
    def marks(role, text):
        # The tool does not run here, so what it would have echoed is in its command.
        text += commands if role == "tool" and text == "hello\n" else ""
        return role + "".join(f"[{mark}]" for mark in re.findall(r"MARK_([A-Z])", text))

    messages = [*(("system", text) for text in request.system), *request.messages]
    return " ".join(marks(*message) for message in messages) + (
        "" if request.purpose == "agent" else " (no tools)"
    )


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["name"])
def test_each_recorded_behaviour(row, lab, tmp_path):
    calls = [ToolCall(CALLS[name]) for name in row.get("calls", ())]
    steps = [
        Open(title=None if row.get("untitled") else "t"),
        *([Publish("session.diff")] if row.get("wait") else []),
        Turn(["Go."], calls, command="greet" if row.get("command") else None),
        *([Compact()] if row.get("compact") else []),
    ]
    trace = play(lab, tmp_path, PRELUDE + row["module"], steps, row.get("file", "p.ts"))

    failures = [note["how"] for note in trace.noted("failed")]
    assert (failures or ["errs" if trace.noted("session-error") else "works"])[0] == row["prompt"]
    commands = "".join(note["args"].get("command", "") for note in trace.noted("ran"))
    assert [summary(request, commands) for request in trace.model] == row["requests"]
    # The v2 API is not simulated.
    assert [note["text"].strip() for note in trace.noted("print")] == [
        n for n in row["notes"] if n != "init setup"
    ]


def test_the_order_and_the_fields_of_a_whole_session(lab, tmp_path):
    module = f"""const shape = (value) => Object.keys(JSON.parse(JSON.stringify(value ?? {{}}))).sort()
    const log = (hook) => async (input, output) => {{
      const {{ type, properties }} = input?.event ?? {{}}
      console.log(JSON.stringify([type ?? hook, shape(properties ?? input), shape(output)]))
    }}
    export const P = async () => Object.fromEntries({list(facts.HOOKS)}.map((hook) => [hook, log(hook)]))"""
    calls = [ToolCall("bash"), ToolCall("task", inner=[ToolCall("bash")]), ToolCall(facts.MCP_TOOL)]
    steps = [Open(), Turn(["Go."], calls), Compact(), Turn(["Go."], overflows=True), Delete(), Exit()]
    seen = [json.loads(note["text"]) for note in play(lab, tmp_path, module, steps).noted("print")]

    recorded = json.loads((facts.FOLDER / "recordings/session.json").read_text())
    ordered = set(recorded["order"])
    assert [name for name, *_ in seen if name in ordered] == recorded["order"]
    assert [call for call in seen if call not in recorded["shapes"] and call[0] != "config"] == []
