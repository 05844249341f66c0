"""Record what a real OpenCode sends and does, as the files of its folder in the fixtures."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hookproof.common.install_hints import install_hint
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.host import GUEST
from hookproof.hosts.opencode.real import behaviours
from hookproof.hosts.opencode.real.host import RealHost, play_together
from hookproof.hosts.opencode.real.launch import ScenarioInHost
from hookproof.hosts.opencode.real.payloads import payloads_in
from hookproof.hosts.opencode.scenario import (
    Compact,
    Delete,
    Exit,
    Open,
    OpenCodeScenario,
    OpenCodeWorld,
    Publish,
    ToolCall,
    Turn,
)
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof.model.errors import Blocked

RECORDER = GUEST / "real/recorder.ts"
_REGISTRAR = GUEST / "real/registrar.ts"
_REGISTERING = OpenCodeScenario("registering", [], OpenCodeWorld(spaced=False, providers=["recorded"]))
_WORLD = OpenCodeWorld(
    spaced=False,
    env={"HOOKPROOF_HOOKS": json.dumps(list(facts.HOOKS))},
    mcp_servers={"notes": ["notes-server"]},
)
_TOOLS = ("glob", "grep", "write", "read", "edit", "todowrite", "webfetch", "skill", "invalid", "task")
_CALLS = [ToolCall("bash"), ToolCall("bash", variant="nonzero"), ToolCall(facts.MCP_TOOL)]
_EVERYTHING = OpenCodeScenario(
    "every hook",
    [
        Open(title="A greeting"),
        Turn(["Run the tools."], [*_CALLS, *map(ToolCall, _TOOLS)], overflows=True),
        Turn(["Fail."], fails=True),
        Delete(),
        Open("untitled"),
        Turn(["Greet Ada"], session="untitled", command="greet"),
        Turn(["Patch."], [ToolCall("bash", asks=True), ToolCall("apply_patch")], "untitled"),
        Publish("tui.toast.show"),
        Exit(),
    ],
    _WORLD,
)
_USUAL_CALLS = [ToolCall("bash"), ToolCall("task", inner=[ToolCall("bash")]), ToolCall(facts.MCP_TOOL)]
SESSION = replace(
    _EVERYTHING,
    name="a whole session",
    steps=[
        Open(title="A greeting"),
        Turn(["Go."], _USUAL_CALLS),
        Compact(),
        Turn(["Go."], overflows=True),
        Delete(),
        Exit(),
    ],
)
_ORDERED_EVENTS = ("session.created", "session.idle", "session.deleted", "session.compacted")


def record(program: Path, lab: Lab) -> Recordings:
    """Nothing stands between the host and these plugins."""
    if not shutil.which("rg"):
        raise Blocked("OpenCode's `glob` and `grep` need ripgrep, which is missing here.", install_hint("rg"))
    rows = behaviours.rows()
    recorder = behaviours.project_with(lab.sandboxes.folder(), RECORDER.read_text(encoding="utf-8"))
    (recorder.base / "README.md").write_text("hello\n")  # for `grep` to find
    registrar = behaviours.project_with(lab.sandboxes.folder(), _REGISTRAR.read_text(encoding="utf-8"))
    plays = [(recorder, _EVERYTHING), (recorder, SESSION), (registrar, _REGISTERING)]
    plays += [
        (behaviours.plugin_of(row, lab.sandboxes.folder()), behaviours.scenario_of(row)) for row in rows
    ]
    cases = [
        ScenarioInHost(RealHost(plugin, lab, program), scenario, watches=False) for plugin, scenario in plays
    ]
    everything, session, registering, *traces = lab.start("recording", lambda: play_together(cases)).result()
    results = map(behaviours.result_of, traces)
    return {
        **payloads_in(printed_by(everything), everything),
        **payloads_in(printed_by(registering), registering),
        "recordings/session.json": outline_of(printed_by(session)),
        behaviours.FILE: [{**row, **result} for row, result in zip(rows, results, strict=True)],
    }


def printed_by(recorder: OpenCodeTrace) -> list[dict[str, Any]]:
    return [json.loads(note["text"]) for note in recorder.noted("print")]


def outline_of(calls: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The order of the hooks and the rarer events, and each set of fields that a call had."""
    order, shapes = [], set()
    for call in (call for call in calls if call["hook"] != "init"):
        sides: list[dict[str, Any]] = [*call["args"], {}, {}]
        given, output = sides[:2]
        event = given["event"] if call["hook"] == "event" else {}
        name = event.get("type", call["hook"])
        if name in _ORDERED_EVENTS or (not event and name != "tool.definition"):
            order.append(name)
        if name != "config":
            fields = (event.get("properties", given), output)
            shapes.add(f"{name}: " + " | ".join(" ".join(sorted(side or ())) for side in fields).strip(" |"))
    return {"order": order, "shapes": sorted(shape.strip() for shape in shapes)}
