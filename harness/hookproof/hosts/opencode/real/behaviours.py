"""Small plugins that each show one behaviour of the host, and what comes of playing one in either host."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.discover import discover
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import (
    Compact,
    LogIn,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    Step,
    ToolCall,
    Turn,
    Wait,
)
from hookproof.hosts.opencode.trace import ModelRequest, OpenCodeTrace

Row = Mapping[str, Any]

FILE = "recordings/behaviour.json"
_PRELUDE = """const note = (text) => void console.log(text)
const make = (n) => async () => (note("init " + n), { "chat.message": async () => note("hook " + n) })
"""


def rows() -> list[Row]:
    return list(json.loads((facts.FOLDER / FILE).read_bytes()))


def project_with(folder: Path, module: str, file: str = "p.ts", within: str = "plugins") -> LoadedPlugin:
    (folder / ".opencode" / within).mkdir(parents=True)
    (folder / ".opencode" / within / file).write_text(module, encoding="utf-8")
    [target] = discover(str(folder))
    return LoadedPlugin(target)


def plugin_of(row: Row, folder: Path) -> LoadedPlugin:
    return project_with(
        folder, _PRELUDE + row["module"], row.get("file", "p.ts"), row.get("folder", "plugins")
    )


def scenario_of(row: Row) -> OpenCodeScenario:
    tools = (facts.MCP_TOOL if name == "mcp" else name for name in row.get("calls", ()))
    calls = [ToolCall(tool, joins="together" in row) for tool in tools]
    steps: list[Step] = [
        *([LogIn()] if row.get("log in") else []),
        Open(title=None if row.get("untitled") else "t"),
        *([Wait(1)] if row.get("wait") else []),
        Turn(["Go."], calls, command="greet" if row.get("command") else None, overflows="overflows" in row),
        *([Compact()] if row.get("compact") else []),
        *([Turn(["Again."])] if row.get("again") else []),
    ]
    world = OpenCodeWorld(providers=row.get("providers", ()), credential=row.get("credential"))
    return OpenCodeScenario(row["id"], steps, world)


def result_of(trace: OpenCodeTrace) -> dict[str, Any]:
    """Texts named MARK_A and so on show what reached the model, and a command that ran."""
    failures = [note["how"] for note in trace.noted("failed")]
    failures += [] if trace.noted("end") else ["ends the host"]
    commands = "".join(note["args"].get("command", "") for note in trace.noted("ran"))
    requests = sorted(trace.model, key=lambda request: request.purpose != "title")  # it races the first
    answers = [f"{note['route']}: {note['answer']}" for note in trace.noted("answer")]
    return {
        **({"answers": answers} if answers else {}),
        "prompt": (failures or ["errs" if trace.noted("session-error") else "works"])[0],
        "notes": [note["text"].strip() for note in trace.noted("print")],
        "requests": [_summary(request, commands) for request in requests],
    }


def _summary(request: ModelRequest, commands: str) -> str:
    def marks(role: str, text: str) -> str:
        # No command really runs, so what it would have echoed is in the command.
        text += commands if role == "tool" and text == "hello\n" else ""
        return role + "".join(f"[{mark}]" for mark in re.findall(r"MARK_([A-Z])", text))

    # Whether the title's prompt has a change to the conversation depends on a race.
    conversation = [(role, "" if request.purpose == "title" else text) for role, text in request.messages]
    messages = [*(("system", text) for text in request.system), *conversation]
    said = " ".join(marks(*message) for message in messages)
    return said if request.purpose == "agent" else f"{said} (no tools)"
