"""Seeded random rows for the semantics experiment: an event, what its hooks print, and how they exit."""

import json
import random

# Those that start or end a session cost a launch each, so they are drawn less often.
EVENTS = {
    **dict.fromkeys(["SessionStart", "SessionEnd", "PreCompact", "PostCompact", "SubagentStart"], 1),
    **dict.fromkeys(["PermissionRequest", "PostToolUseFailure", "PostToolBatch", "SubagentStop"], 2),
    **dict.fromkeys(["UserPromptExpansion", "PostToolUse"], 2),
    **dict.fromkeys(["UserPromptSubmit", "Stop"], 3),
    "PreToolUse": 5,
}


def specific_output(draw, event, tag):
    output = {"hookEventName": event if draw.random() < 0.9 else "Notification"}
    if draw.random() < 0.6:
        output["additionalContext"] = f"MARK_CONTEXT{tag}"
    if event == "PreToolUse" and draw.random() < 0.7:
        output["permissionDecision"] = draw.choice(["allow", "deny", "ask", "defer"])
        output["permissionDecisionReason"] = f"MARK_WHY{tag}"
    if event == "PermissionRequest" and draw.random() < 0.8:
        output["decision"] = draw.choice(
            [{"behavior": "allow"}, {"behavior": "deny", "message": f"MARK_WHY{tag}"}]
        )
    return output


def hook(draw, event, tag):
    parts = [
        (0.3, {"systemMessage": f"MARK_SYSMSG{tag}"}),
        (0.2, {"continue": False, "stopReason": f"MARK_STOPREASON{tag}"}),
        (0.3, {"decision": draw.choice(["block", "block", "approve"]), "reason": f"MARK_REASON{tag}"}),
        (0.6, {"hookSpecificOutput": specific_output(draw, event, tag)}),
        (0.1, {"suppressOutput": True}),
        (0.1, {"additionalContext": f"MARK_STRAY{tag}"}),
    ]
    text = json.dumps(
        {key: value for odds, part in parts if draw.random() < odds for key, value in part.items()}
    )
    plain = f"MARK_STDOUT{tag}"
    stdout = draw.choices([text, plain, "", f"{plain}\n{text}", text[:-1]], [12, 2, 2, 1, 1])[0]
    return {
        "stdout": stdout,
        "stderr": draw.choice(["", f"MARK_STDERR{tag}"]),
        "exit": draw.choice([0, 0, 0, 1, 2, 2]),
    }


def random_rows(seed, count, events=EVENTS):
    draw, rows = random.Random(seed), []
    for number in range(count):
        event = draw.choices(list(events), list(events.values()))[0]
        tag = "".join(chr(ord("A") + int(digit)) for digit in str(number))  # marks hold letters only
        row = {"id": f"{event}.{number}", "event": event, "hook": hook(draw, event, tag)}
        if event in ("PreToolUse", "PermissionRequest"):
            preapproved = event == "PreToolUse" and draw.random() < 0.5
            row["setup"] = {"tool_preapproved": preapproved, "prompt_answer": draw.choice([None, "allow"])}
        elif event in ("UserPromptSubmit", "PostToolUse", "Stop") and draw.random() < 0.25:
            row["hook"]["async"] = True
        rows.append(row)
    return rows
