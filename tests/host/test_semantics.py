"""Each experiment that was run in the real host, run again in the simulated one."""

import json
import re

import pytest

from hookproof.hosts.claude_code.facts import FOLDER, MOST_STOP_BLOCKS
from hookproof.hosts.claude_code.scenario import Compaction, Event, Permissions, ToolCall, Turn
from hookproof.sandbox.supervise import Ending
from support import plugin_with

ROWS = json.loads((FOLDER / "recordings/semantics.json").read_text())
# After a headless /compact the host repeats these hooks' status lines in the next request. That echo is no
# channel, so the simulator gives such text to the user and not to the model.
ECHOED = ("PreCompact", "PostCompact")
COMMAND = {"tool_input.command": "touch ran.txt; echo tool-output"}
STEPS = [
    Event("SessionStart"),
    Turn("First", [ToolCall("Bash", COMMAND)]),
    Turn("Second", [ToolCall("Bash", COMMAND, fails=True), ToolCall("Agent")]),
    Compaction(),
    Event("SessionEnd"),
]


def expanded(text):
    return re.sub(r"\{\{(.)\*(\d+)\}\}", lambda match: match[1] * int(match[2]), text)


def probe_plugin(root, row):
    """Hooks that answer as the row says, once, and are silent afterwards."""
    handlers, files = [], {}
    for n, hook in enumerate([row["hook"], *row.get("other_hooks", [])]):
        options = {k: v for k, v in hook.items() if k not in ("stdout", "stderr", "exit", "sleep", "repeats")}
        if "command" in options:
            options["command"] = options["command"].replace(
                "${CLAUDE_PLUGIN_ROOT}", '"${CLAUDE_PLUGIN_ROOT}"'
            )
        once = "" if hook.get("repeats") else f'mkdir "$CLAUDE_PLUGIN_DATA/{n}" 2>/dev/null || exit 0'
        files[f"{n}.out"], files[f"{n}.err"] = (
            expanded(hook.get("stdout", "")),
            expanded(hook.get("stderr", "")),
        )
        files[f"{n}.sh"] = (
            f'#!/bin/sh\n{once}\nsleep {hook.get("sleep", 0)}\ncd "$CLAUDE_PLUGIN_ROOT"\n'
            f"cat {n}.out; cat {n}.err >&2; exit {hook.get('exit', 0)}\n"
        )
        handlers.append({"type": "command", "command": f'"$CLAUDE_PLUGIN_ROOT/{n}.sh"', **options})
    return plugin_with(root, {row["event"]: [{"hooks": handlers}]}, files)


def marks(texts):
    return list(dict.fromkeys(re.findall(r"MARK_[A-Z]+", " ".join(texts))))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_the_simulator_agrees_with_the_recording(row, play, tmp_path):
    setup, observed = row.get("setup", {}), row["observed"]
    permissions = Permissions(
        setup.get("tool_preapproved", True), setup.get("prompt_answer"), setup.get("deny_rule")
    )
    trace = play(probe_plugin(tmp_path, row), STEPS, permissions=permissions)
    firing = next(firing for firing in trace.firings if firing.runs)
    outcome, seen = firing.outcome, observed["model_saw"]

    assert (outcome.effect, outcome.blocks) == (observed["effect"], observed["blocks"])
    assert any(run.completed.ending == Ending.OUT_OF_TIME for run in firing.runs) == observed["timed_out"]
    if row["event"] in ECHOED:
        assert set(marks(outcome.model)) == {mark for mark, where in seen.items() if where == "compaction"}
        assert set(seen) <= set(marks([*outcome.user, *(dropped.text for dropped in outcome.dropped)]))
    else:
        assert set(marks(outcome.model)) == set(seen)
        to_subagent = marks(d.text for d in outcome.deliveries if d.audience == "subagent")
        assert set(to_subagent) == {mark for mark, where in seen.items() if where == "subagent"}
    if "merge-context-first-slow" in row["id"]:
        assert marks(outcome.model) == list(seen)
    if observed["hook_error"] is not None:
        assert any(run.answer.error for run in firing.runs) == observed["hook_error"]
    if observed["shown_to_user"] is not None:
        assert bool(marks(outcome.user)) == observed["shown_to_user"]
    if "tool_ran" in observed:
        first_turn = trace.firings[: [f.event.name for f in trace.firings].index("PostToolBatch")]
        ran = [f.payload["tool_input"]["command"] for f in first_turn if f.event.name == "PostToolUse"]
        assert [re.match(r"touch ([\w.]+)", command)[1] for command in ran] == observed["files_created"]
        assert bool(ran) == observed["tool_ran"]
        assert (
            any(f.event.name == "PermissionRequest" for f in first_turn)
            == observed["permission_request_fired"]
        )
    if row["hook"].get("repeats"):
        active = [run.payload["stop_hook_active"] for run in trace.runs[: MOST_STOP_BLOCKS + 1]]
        assert active == [False, *[True] * (MOST_STOP_BLOCKS - 1), False]
