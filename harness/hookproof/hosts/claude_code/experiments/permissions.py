"""What becomes of each call under a project's rules and hooks. Rows with one setup share a session."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from hookproof.hosts.claude_code.discover import SETTINGS
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.command_hooks.experiments.rows import Row
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall, UserPermissions
from hookproof.hosts.command_hooks.trace import HookFiring

_WATCHED = ("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure")
_SETUP = ("permissions", "answers", "unattended")


def observe(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    """Each row gets the events that its call `fired`, and their `effects`."""
    sessions = defaultdict(list)
    for number, row in enumerate(rows):
        sessions[json.dumps([row.get(key) for key in _SETUP])].append(number)
    played = [
        (numbers, bench.lab.start("permissions", partial(_play, bench, [rows[n] for n in numbers])))
        for numbers in sessions.values()
    ]
    seen = {n: row for numbers, future in played for n, row in zip(numbers, future.result(), strict=True)}
    return [seen[number] for number in range(len(rows))]


def _play(bench: ProbePlugin, rows: Sequence[Row]) -> list[Row]:
    answers = rows[0].get("answers", {})
    outputs = {
        f".claude/hooks/{event}": json.dumps({"hookSpecificOutput": {"hookEventName": event, **answer}})
        for event, answer in answers.items()
    }
    commands = {event: f"cat .claude/hooks/{event}" if event in answers else ":" for event in _WATCHED}
    hooks = {event: [{"hooks": [{"type": "command", "command": c}]}] for event, c in commands.items()}
    settings = json.dumps({"permissions": rows[0]["permissions"], "hooks": hooks})
    steps = [
        ToolCall(row["tool"], {f"tool_input.{key}": value for key, value in row["input"].items()})
        for row in rows
    ]
    user = UserPermissions(answer=None if rows[0].get("unattended") else "allow", follows_rules=True)
    host = bench.settings({SETTINGS[0]: settings, **outputs})
    firings = host.play(
        HookScenario("permissions", steps, HookWorld(permissions=user), may_skip_steps=True)
    ).firings
    return [{**row, **_observed([f for f in firings if f.step == step])} for step, row in enumerate(rows)]


def _observed(firings: Sequence[HookFiring]) -> Row:
    return {
        "fired": [firing.event.name for firing in firings if firing.runs],
        "effects": [firing.outcome.effect for firing in firings if firing.outcome.effect != "none"],
    }
