"""Which events each matcher and `if` rule selects. Each row is one handler of the same plugin."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from hookproof.fakes.world_extras import Folders
from hookproof.hosts.claude_code.discover import HOOKS
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.command_hooks.experiments.rows import Furnishing, Row
from hookproof.hosts.command_hooks.payloads import RECORDED_PROJECT
from hookproof.hosts.command_hooks.scenario import (
    Compaction,
    HookScenario,
    HookWorld,
    Step,
    ToolCall,
    Turn,
    UserPermissions,
)
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.scenario import Event

_SOURCE = {"tool_input.file_path": "src/a.py"}
_CALLS = [
    ToolCall("Bash", {"tool_input.command": "echo hi"}),
    ToolCall("Bash", {"tool_input.command": "true && A=1 touch x"}),
    ToolCall("Write", _SOURCE),
    ToolCall("Edit", _SOURCE),
    ToolCall("Read", {"tool_input.file_path": "n.ipynb"}),
    ToolCall("NotebookEdit"),
    ToolCall("mcp__plugin_probe_tiny__echo"),
    ToolCall("Agent", {"tool_input.subagent_type": "probe:reviewer"}),
]
_SESSION: list[Step] = [
    Event("SessionStart"),
    Turn("one", _CALLS),
    Turn("two"),
    Compaction(),
    Event("SessionEnd"),
]


class _Relocation(Furnishing):
    """Some rules name the project by its full path, which is known only in the sandbox."""

    def furnish(self, folders: Folders) -> None:
        wiring = folders.plugin / HOOKS
        wiring.write_text(
            wiring.read_text().replace(RECORDED_PROJECT, json.dumps(str(folders.project))[1:-1])
        )


def observe(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    labels = (
        [_label(firing.payload, row) for firing in fired] for row, fired in _selected(bench, rows, _SESSION)
    )
    return [{**row, "matched": matched} for row, matched in zip(rows, labels, strict=True)]


def observe_rules(bench: ProbePlugin, recording: Row) -> Row:
    """Each rule's `matched` lists calls by their index."""
    steps = [
        Event("PreToolUse", call["tool"], {f"tool_input.{k}": _relative(v) for k, v in call["input"].items()})
        for call in recording["calls"]
    ]
    rules = [
        {**rule, "matched": [f.step for f in fired]}
        for rule, fired in _selected(bench, recording["rules"], steps)
    ]
    return {**recording, "rules": rules}


def _relative(value: Any) -> Any:
    return value.removeprefix(f"{RECORDED_PROJECT}/") if isinstance(value, str) else value


def _selected(
    bench: ProbePlugin, rows: Sequence[Row], steps: Sequence[Step]
) -> list[tuple[Row, list[HookFiring]]]:
    hooks = defaultdict(list)
    for number, row in enumerate(rows):
        handler = {"type": "command", "command": f": {number}", **({"if": row["if"]} if "if" in row else {})}
        matcher = {} if row.get("matcher") is None else {"matcher": row["matcher"]}
        hooks[row.get("event", "PreToolUse")].append({**matcher, "hooks": [handler]})
    world = HookWorld(permissions=UserPermissions(preapproved=True), extras=_Relocation())
    firings = bench.host(hooks).play(HookScenario("matchers", steps, world)).firings
    return [
        (row, [f for f in firings if any(run.handler.command == f": {number}" for run in f.runs)])
        for number, row in enumerate(rows)
    ]


def _label(payload: Mapping[str, Any], row: Row) -> str:
    if "if" in row and payload["tool_name"] == "Bash":
        return str(payload["tool_input"]["command"])
    keys = ("tool_name", "source", "agent_type", "trigger", "hook_event_name")
    return next(str(payload[key]) for key in keys if key in payload)
