"""The hosts on the shared driver, and seeded random rows for their semantics experiment."""

import json
import random
from importlib import import_module

import pytest

from hookproof.engine.host_recordings import differences
from hookproof.hosts.command_hooks.experiments.bench import Bench

HOSTS = ("codex", "copilot", "gemini")
each_host = pytest.mark.parametrize("host", HOSTS)
# By role. Those that cost a launch or a subagent are drawn less often.
WEIGHTS = {"SessionStart": 0.5, "SubagentStart": 1, "SubagentStop": 1, "PermissionRequest": 2}
WEIGHTS |= {"UserPromptSubmit": 4, "PostToolUse": 4, "Stop": 4, "PreToolUse": 6}
WEIGHTS |= {"BeforeModel": 1, "AfterModel": 1, "PostToolUseFailure": 1}


def adapter_of(host):
    return import_module(f"hookproof.hosts.{host}.adapter").ADAPTER


def simulation_of(host):
    return getattr(import_module(f"hookproof.hosts.{host}.host"), f"Simulated{host.title()}")


def bench(lab, host, *, simulated=False):
    return Bench(lab, host, adapter_of(host), simulation_of(host) if simulated else None)


def disagreements(real, simulated):
    """The drivers do not see all that a terminal shows, so only texts that are meant for the user count."""

    def compared(row):
        is_plain = row["observed"]["effect"] != "tool_denied" and not row["observed"].get("result_replaced")
        shown = [
            mark for mark in row["observed"].get("user_saw", ()) if mark in ("MARK_SYSMSG", "MARK_STDOUT")
        ]
        return {**row, "observed": {**row["observed"], "user_saw": shown * is_plain}}

    return list(differences([*map(compared, real)], [*map(compared, simulated)]))


def specific_output(draw, event):
    output = {"hookEventName": event.name}
    if draw.random() < 0.6:
        output["additionalContext"] = "MARK_CONTEXT"
    if event.role == "PreToolUse" and draw.random() < 0.7:
        output["permissionDecision"] = draw.choice(["allow", "deny", "deny", "ask"])
        output["permissionDecisionReason"] = "MARK_WHY"
    if event.role == "PreToolUse" and draw.random() < 0.25:
        output[draw.choice(["updatedInput", "tool_input"])] = {"command": "touch updated.txt"}
    if event.role == "PermissionRequest" and draw.random() < 0.8:
        output["decision"] = draw.choice([{"behavior": "allow"}, {"behavior": "deny", "message": "MARK_WHY"}])
    return output


def random_hook(draw, event):
    parts = [
        (0.3, {"systemMessage": "MARK_SYSMSG"}),
        (0.15, {"continue": False, "stopReason": "MARK_STOPREASON"}),
        (0.35, {"decision": draw.choice(["block", "block", "deny", "approve"]), "reason": "MARK_REASON"}),
        (0.5, {"hookSpecificOutput": specific_output(draw, event)}),
        (0.1, {"suppressOutput": True}),
        (0.2, {"additionalContext": "MARK_TOP"}),
    ]
    text = json.dumps(
        {key: value for odds, part in parts if draw.random() < odds for key, value in part.items()}
    )
    return {
        "stdout": draw.choices([text, "MARK_STDOUT", "", f"hello\n{text}", text[:-1]], [14, 2, 2, 1, 1])[0],
        "stderr": draw.choice(["", "MARK_STDERR"]),
        "exit": draw.choice([0, 0, 0, 0, 1, 2, 2, 127]),
    }


def random_rows(host, seed, count, roles=WEIGHTS):
    draw, facts = random.Random(seed), adapter_of(host).facts
    weights = {facts.event_for(role): weight for role, weight in roles.items() if facts.event_for(role)}
    rows = []
    for number, name in enumerate(draw.choices(list(weights), list(weights.values()), k=count)):
        event = facts.events[name]
        rows.append({"id": f"{name}.{number}", "event": name, "hook": random_hook(draw, event)})
        if event.role == "PermissionRequest":
            rows[-1]["setup"] = {"tool_preapproved": False}
    return rows
