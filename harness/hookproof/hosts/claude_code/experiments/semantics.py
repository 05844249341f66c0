"""What the host does with each output and exit code. Rows with the same wiring share a session."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from hookproof.fakes.world_extras import STEP_FILE, Folders
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.command_hooks.experiments.rows import Furnishing, Row, marks_in
from hookproof.hosts.command_hooks.scenario import (
    HookScenario,
    HookWorld,
    Step,
    ToolCall,
    Turn,
    UserPermissions,
)
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.activity import Ending
from hookproof.model.outcome import Delivery
from hookproof.model.scenario import Event

_ANSWER = ("stdout", "stderr", "exit", "sleep", "repeats")
_CALL = ToolCall("Bash", {"tool_input.command": "touch ran.txt; echo tool-output"})
_STEPS: dict[str, Step] = {"PreToolUse": _CALL, "PermissionRequest": _CALL, "Stop": Turn("First")}
_SAY = f'read -r step <"$HOOKPROOF_WORLD/{STEP_FILE}"\ncd "$CLAUDE_PLUGIN_ROOT/$step" && . "./$1.sh"\n'


class _Counter(Furnishing):
    """Tells the hooks which row is in hand."""

    def furnish(self, folders: Folders) -> None:
        self._file = folders.world / STEP_FILE
        self._file.parent.mkdir()

    def enter_step(self, number: int) -> None:
        self._file.write_text(f"{number}\n")


def observe(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    """The rows, each with what was `observed` this time."""
    sessions = defaultdict(list)
    for row in rows:
        sessions[json.dumps([row["event"], row.get("setup"), _handlers(row)])].append(row)
    played = [bench.lab.start("semantics", partial(_play, bench, alike)) for alike in sessions.values()]
    seen = {row["id"]: row for future in played for row in future.result()}
    return [seen[row["id"]] for row in rows]


def _hooks(row: Row) -> list[Row]:
    return [row["hook"], *row.get("other_hooks", ())]


def _handlers(row: Row) -> list[Row]:
    return [
        {"type": "command", "command": f'sh "$CLAUDE_PLUGIN_ROOT/say.sh" {slot}'}
        | {key: value for key, value in hook.items() if key not in _ANSWER}
        for slot, hook in enumerate(_hooks(row))
    ]


def _play(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    files = {"say.sh": _SAY}
    for step, row in enumerate(rows):
        for slot, hook in enumerate(_hooks(row)):
            once = "" if hook.get("repeats") else f'mkdir "$CLAUDE_PLUGIN_DATA/{step}.{slot}" 2>&- || exit 0'
            answer = f"cat {slot}.stdout; cat {slot}.stderr >&2; exit {hook.get('exit', 0)}"
            files[f"{step}/{slot}.sh"] = f"{once}\nsleep {hook.get('sleep', 0)}\n{answer}\n"
            files |= {f"{step}/{slot}.{name}": _expanded(hook.get(name, "")) for name in _ANSWER[:2]}
    event, setup = rows[0]["event"], rows[0].get("setup", {})
    allowed = UserPermissions(
        setup.get("tool_preapproved", True), setup.get("prompt_answer"), setup.get("deny_rule")
    )
    steps = [_STEPS.get(event, Event(event))] * len(rows)
    scenario = HookScenario("semantics", steps, HookWorld(permissions=allowed, extras=_Counter()))
    trace = bench.host({event: [{"hooks": _handlers(rows[0])}]}, files).play(scenario)
    return [
        {**row, "observed": _observed(event, [firing for firing in trace.firings if firing.step == step])}
        for step, row in enumerate(rows)
    ]


def _expanded(text: str) -> str:
    """`{{x*9980}}` stands for a repeated character."""
    return re.sub(r"\{\{(.)\*(\d+)\}\}", lambda match: match[1] * int(match[2]), text)


def _is_shown(delivery: Delivery) -> bool:
    """The host's own wording of an error is not recorded."""
    return delivery.audience == "user" and (delivery.channel != "error" or delivery.text.startswith("MARK_"))


def _observed(event: str, firings: Sequence[HookFiring]) -> Row:
    own = [firing for firing in firings if firing.event.name == event]
    outcome, runs = own[0].outcome, own[0].runs
    sent = [delivery for delivery in outcome.deliveries if delivery.audience != "user"]
    observed: dict[str, Any] = {
        "effect": outcome.effect,
        "model_saw": {mark: delivery.audience for delivery in sent for mark in marks_in([delivery.text])},
        "user_saw": sorted(marks_in(d.text for d in outcome.deliveries if _is_shown(d))),
        "hook_error": any(run.answer.error for run in runs),
        "timed_out": any(run.completed.ending == Ending.OUT_OF_TIME for run in runs),
    }
    if event == "Stop" and outcome.effect != "wakes_model":
        observed["stop_hook_active"] = [firing.payload["stop_hook_active"] for firing in own]
    if _STEPS.get(event) is _CALL:
        by_name = {firing.event.name: firing.payload for firing in firings}
        observed["permission_request_fired"] = "PermissionRequest" in by_name
        observed["tool_ran"] = (
            by_name["PostToolUse"]["tool_input"]["command"] if "PostToolUse" in by_name else None
        )
    return observed
