"""Each matcher and `if` rule that was tried in the real host."""

import json

import pytest

from hookproof.hosts.claude_code.facts import FOLDER
from hookproof.hosts.claude_code.matching import rule_matches
from hookproof.hosts.claude_code.scenario import Compaction, Event, Permissions, ToolCall, Turn
from support import plugin_with

ROWS = json.loads((FOLDER / "recordings/matchers.json").read_text())
RULES = json.loads((FOLDER / "recordings/if-rules.json").read_text())
SOURCE = {"tool_input.file_path": "src/a.py"}
CALLS = [
    ToolCall("Bash", {"tool_input.command": "echo hi"}),
    ToolCall("Bash", {"tool_input.command": "true && A=1 touch x"}),
    ToolCall("Write", SOURCE),
    ToolCall("Edit", SOURCE),
    ToolCall("Read", {"tool_input.file_path": "n.ipynb"}),
    ToolCall("NotebookEdit"),
    ToolCall("mcp__plugin_probe_tiny__echo"),
    ToolCall("Agent", {"tool_input.subagent_type": "probe:reviewer"}),
]
STEPS = [Event("SessionStart"), Turn("one", CALLS), Turn("two"), Compaction(), Event("SessionEnd")]


def label(payload, row):
    if "if" in row and payload["tool_name"] == "Bash":
        return payload["tool_input"]["command"]
    return next(
        payload[key]
        for key in ("tool_name", "source", "agent_type", "trigger", "hook_event_name")
        if key in payload
    )


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['event']} {row.get('matcher', row.get('if'))!r}")
def test_the_same_events_are_selected(row, play, tmp_path):
    handler = {"type": "command", "command": ":", **({"if": row["if"]} if "if" in row else {})}
    entry = {"hooks": [handler], **({"matcher": row["matcher"]} if row.get("matcher") is not None else {})}
    trace = play(
        plugin_with(tmp_path, {row["event"]: [entry]}), STEPS, permissions=Permissions(preapproved=True)
    )
    selected = [label(run.payload, row) for run in trace.runs]

    # The recording lists each tool once, and its model made the host ask twice for a compaction summary.
    if row["event"] in ("PreToolUse", "SubagentStop"):
        assert list(dict.fromkeys(selected)) == list(dict.fromkeys(row["matched"]))
    else:
        assert selected == row["matched"]


@pytest.mark.parametrize("rule", [rule for rule in RULES["rules"] if rule["if"]], ids=lambda rule: rule["if"])
def test_if_rules_select_the_same_calls(rule):
    selected = [
        index
        for index, call in enumerate(RULES["calls"])
        if rule_matches(rule["if"], call["tool"], call["input"], "/home/user/project", "/home/user")
    ]
    assert selected == rule["matched"]
