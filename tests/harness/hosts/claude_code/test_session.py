"""The order of events, and how a handler is started."""

import json

import pytest

from hookproof.fakes.http import Behaviour
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks.scenario import Clear, Compaction, ToolCall, Turn, UserPermissions
from hookproof.model.scenario import Event
from support import ISOLATIONS, plugin_with, write_files

DENY = '{"decision": "block", "reason": "No."}'


def names(trace):
    return [firing.event.name for firing in trace.firings]


def test_events_come_in_the_recorded_order(play, tmp_path):
    turn = Turn("Go", [ToolCall("Agent", inner=[ToolCall("Bash")]), ToolCall("Read", fails=True)])
    steps = [turn, Compaction(), Clear()]
    trace = play(plugin_with(tmp_path, {"Stop": ":"}), steps, permissions=UserPermissions(answer="allow"))

    assert names(trace) == [
        *("UserPromptSubmit", "PreToolUse", "SubagentStart"),
        *("PreToolUse", "PermissionRequest", "PostToolUse", "PostToolBatch"),
        *(
            "SubagentStop",
            "PostToolUse",
            "PostToolBatch",
            "PreToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
        ),
        *("MessageDisplay", "Stop", "PreCompact", "SubagentStop", "SessionStart", "PostCompact"),
        *("SessionEnd", "SessionStart"),
    ]
    payloads = [firing.payload for firing in trace.firings]
    assert "agent_id" in payloads[3] and "agent_id" not in payloads[8]
    assert payloads[1]["tool_use_id"] == payloads[8]["tool_use_id"] != payloads[3]["tool_use_id"]
    assert payloads[0]["session_id"] == payloads[-2]["session_id"] != payloads[-1]["session_id"]


@pytest.mark.parametrize(
    "name", [n for n in FACTS.recording_names if n.partition(".")[0] in FACTS.hook_events]
)
def test_a_hook_gets_each_recording_as_one_compact_line(name, play, tmp_path):
    event, *rest = name.split(".")
    recorded = FACTS.recording(name)
    tool = recorded.get("tool_name") if FACTS.events[event].about_a_tool else None
    step = Event(event, tool, variant=".".join(rest[1:] if tool else rest) or None)
    stdin = play(plugin_with(tmp_path, {event: "cat"}), [step]).runs[0].completed.stdout

    assert stdin == json.dumps(json.loads(stdin), separators=(",", ":")) + "\n"
    assert list(json.loads(stdin)) == list(recorded)
    assert "/home/user/" not in stdin
    assert set(recorded) <= set(FACTS.events[event].all_fields)


def test_every_event_has_a_payload_and_one_is_made_from_types():
    assert sum(map(FACTS.is_recorded, FACTS.hook_events)) == len(FACTS.hook_events) == 35
    assert [name for name, event in FACTS.events.items() if event.from_types] == ["TeammateIdle"]


def test_the_transcript_appears_after_the_first_prompt_and_holds_the_turn(play, tmp_path):
    show = 'cat "$(jq -r .transcript_path)" >&2'
    root = plugin_with(tmp_path, dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), show))
    start, prompt, stop = play(root, [Event("SessionStart"), Turn("Go", [ToolCall("Read")], "Gone.")]).runs

    assert (start.completed.exit, prompt.completed.exit) == (1, 1)
    contents = [
        line["message"]["content"] for line in map(json.loads, stop.completed.stderr.splitlines()[1:])
    ]
    assert contents[0] == "Go"
    assert [content[0]["type"] for content in contents[1:]] == ["tool_use", "tool_result", "text"]
    assert contents[-1][0]["text"] == "Gone."


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_the_environment_is_the_hosts_and_not_the_users(isolation, play, tmp_path, monkeypatch):
    monkeypatch.setenv("AUTHORS_SECRET", "x")
    root = plugin_with(tmp_path, {"SessionStart": "env", "PreToolUse": "env"})
    start, tool = play(root, [Event("SessionStart"), Event("PreToolUse")], isolation=isolation).runs
    at_start, at_tool = (
        dict(line.split("=", 1) for line in r.completed.stdout.splitlines()) for r in (start, tool)
    )

    assert "AUTHORS_SECRET" not in at_start
    assert at_start["CLAUDE_PLUGIN_ROOT"].endswith("/my plugins/probe/1.0.0")
    assert at_start["PWD"] == at_start["CLAUDE_PROJECT_DIR"] == start.payload["cwd"]
    assert at_start["CLAUDE_CODE_SESSION_ID"] == start.payload["session_id"]
    assert at_start.keys() ^ at_tool.keys() == {"CLAUDE_ENV_FILE", "CLAUDE_EFFORT"}


def test_exec_form_fills_in_three_placeholders_and_nothing_else(play, tmp_path):
    arguments = ["[%s]", "${CLAUDE_PLUGIN_ROOT}", "$CLAUDE_PLUGIN_ROOT", "${HOME}", "a b"]
    root = plugin_with(tmp_path, {"Stop": {"type": "command", "command": "printf", "args": arguments}})
    [run] = play(root, [Event("Stop")]).runs
    assert run.completed.stdout == f"[{run.places.install}][$CLAUDE_PLUGIN_ROOT][${{HOME}}][a b]"


def test_identical_commands_run_once_unless_their_rules_differ(play, tmp_path):
    same = {"type": "command", "command": ":"}
    entries = [
        {"hooks": [same, {**same, "timeout": 5}, {**same, "if": "Bash"}]},
        {"matcher": "Bash", "hooks": [same]},
    ]
    [firing] = play(plugin_with(tmp_path, {"PreToolUse": entries}), [Event("PreToolUse")]).firings
    assert (len(firing.runs), len(firing.not_run)) == (2, 2)


def test_handlers_of_one_event_run_side_by_side(play, tmp_path):
    meet = "touch {}; until [ -e {} ]; do sleep 0.02; done"
    handlers = [{"type": "command", "command": meet.format(*pair)} for pair in ("ab", "ba")]
    trace = play(plugin_with(tmp_path, {"Stop": [{"hooks": handlers}]}), [Event("Stop")])
    assert [run.completed.exit for run in trace.runs] == [0, 0]


@pytest.mark.parametrize(
    ("service", "effect", "is_error"),
    [
        (Behaviour("ok", body=DENY), "tool_denied", False),
        (Behaviour("ok", body=""), "none", False),
        (Behaviour("ok", body="plain"), "none", True),
        (Behaviour("403", body=DENY), "none", True),
        (Behaviour("stall"), "none", False),
        (Behaviour(), "none", True),
    ],
)
def test_an_http_handler(service, effect, is_error, play, tmp_path):
    headers = {"X-Keys": "$LISTED ${UNLISTED}"}
    handler = {
        "type": "http",
        "url": "http://localhost:9000/a?b",
        "headers": headers,
        "allowedEnvVars": ["LISTED"],
    }
    root = plugin_with(tmp_path, {"PreToolUse": handler})
    trace = play(root, [Event("PreToolUse")], service=service, env={"LISTED": "1", "UNLISTED": "2"})

    assert (trace.firings[0].outcome.effect, bool(trace.runs[0].answer.error)) == (effect, is_error)
    sent = [(r.port, r.target, r.headers["x-keys"], json.loads(r.body)["tool_name"]) for r in trace.requests]
    assert sent == ([] if service == Behaviour() else [(9000, "/a?b", "1 ", "Bash")])


def test_hooks_come_from_settings_skills_and_agents(play, tmp_path):
    def table(word):
        return {"Stop": [{"hooks": [{"type": "command", "command": f"echo {word} $FROM_SETTINGS"}]}]}

    files = {
        ".claude/settings.json": "\ufeff"
        + json.dumps({"env": {"FROM_SETTINGS": "1"}, "hooks": table("shared")}),
        ".claude/settings.local.json": json.dumps({"hooks": table("local")}),
        ".claude/skills/a/SKILL.md": f"---\nhooks: {json.dumps(table('skill'))}\n---\n",
        ".claude/agents/a.md": f"---\nhooks: {json.dumps(table('agent'))}\n---\n",
    }
    trace = play(write_files(tmp_path, files), [Event("Stop"), Event("SubagentStop")])
    said = [[run.completed.stdout for run in firing.runs] for firing in trace.firings]
    assert said == [["shared 1\n", "local 1\n", "skill 1\n"], ["agent 1\n"]]
