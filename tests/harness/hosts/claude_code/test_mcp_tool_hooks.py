"""`mcp_tool` handlers in the simulated host. The expectations are what Claude Code 2.1.358 did."""

import json
from argparse import Namespace

import pytest

from hookproof import UsageError
from hookproof.engine.firing import mcp_fakes
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld
from hookproof.model.scenario import Event
from hookproof_fixtures.broken import examples
from support import plugin_with

DENY = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "No."}
DENIAL = json.dumps({"hookSpecificOutput": DENY})
BASH = Event("PreToolUse", "Bash", {"tool_input": {"command": "echo hi", "timeout": 5000}})
SERVER = {name: text for name, text in examples("mcp")[0]._base().items() if "plugin.json" not in name}


@pytest.fixture
def fire(tmp_path):
    def fired(reply, event=BASH, **keys):
        handler = {"type": "mcp_tool", "server": "plugin:probe:notes", "tool": "count", **keys}
        root = plugin_with(tmp_path / "plugin", {event.name: handler}, SERVER)
        (tmp_path / "fake.json").write_text(json.dumps({"tools": [{"name": "count", "reply": reply}]}))
        fakes = mcp_fakes(Namespace(fake_mcp=[] if reply is None else [str(tmp_path / "fake.json")]))
        with Lab() as lab:
            host = SimulatedHost(load(next(discover(str(root)))), lab)
            return host.play(HookScenario("fire", [event], HookWorld(mcp_fakes=fakes))).firings[0]

    return fired


def test_the_input_is_filled_in_and_the_call_is_recorded(fire):
    template = {"a": "x ${tool_input.command}", "b": ["${tool_input}", 1], "c": "${nope}$tool_name${ cwd }"}
    [call] = fire({}, input=template).runs[0].notes.calls

    assert call.argv == ("plugin:probe:notes", "count")
    whole = '{"command":"echo hi","timeout":5000}'
    assert json.loads(call.stdin) == {"a": "x echo hi", "b": [whole, 1], "c": "$tool_name${ cwd }"}


@pytest.mark.parametrize(
    ("reply", "keys", "effect", "error"),
    [
        ({"text": DENIAL}, {}, "tool_denied", None),
        ({"content": [], "structuredContent": json.loads(DENIAL)}, {}, "none", None),
        ({"text": DENIAL, "isError": True}, {}, "none", DENIAL),
        ({"error": {"code": -5, "message": "Bad"}}, {}, "none", "Bad"),
        ({"crash": 3}, {}, "none", "Connection closed"),
        ({"text": DENIAL}, {"server": "notes"}, "none", "MCP server 'notes' not connected"),
        ({"text": DENIAL, "delay": 600}, {"timeout": 0.2}, "none", None),
        ({"isError": True}, {"onFailure": "block"}, "tool_denied", None),
    ],
)
def test_what_the_host_makes_of_a_reply(reply, keys, effect, error, fire):
    firing = fire(reply, **keys)
    assert firing.outcome.effect == effect
    assert "onFailure" in keys or firing.runs[0].answer.error == error


def test_blocks_reach_the_model_one_a_line(fire):
    content = [{"type": "text", "text": "One"}, {"type": "image"}, {"type": "text", "text": "Two"}]
    assert fire({"content": content}, Event("UserPromptSubmit")).outcome.model == ["One\n[image]\nTwo"]


def test_no_server_is_connected_at_startup(fire):
    assert "not available" in fire({}, Event("SessionStart", variant="startup")).runs[0].answer.error
    assert fire({"text": "Hi"}, Event("SessionStart", variant="compact")).outcome.model == ["Hi"]


def test_without_a_fake_the_plugins_own_server_answers(fire):
    prompt = Event("UserPromptSubmit", None, {"prompt": "one two three"})
    assert fire(None, prompt, input={"text": "${prompt}"}).outcome.model == ["3"]
    assert "--fake-mcp" in fire(None, prompt, server="elsewhere").not_run[0][1]


def test_a_bad_fixture_is_a_usage_error(fire):
    with pytest.raises(UsageError, match="did you mean `text`"):
        fire({"txt": "Hi"})
