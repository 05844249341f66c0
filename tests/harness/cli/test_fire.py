"""`hookproof fire`, and the commands that failures offer for repeating them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hookproof_fixtures.broken import examples
from support import hookproof, plugin_with

GUARD = 'jq -r .tool_input.command | grep -q rm && { echo "Not that." >&2; exit 2; }; echo fine'


def fire(root, *arguments):
    return json.loads(hookproof("fire", root, *arguments, "--format", "json").stdout)


def test_the_effect_and_who_gets_what(tmp_path):
    root = plugin_with(tmp_path, {"PreToolUse": GUARD})
    denied = fire(root, "PreToolUse", "--set", "tool_input.command=rm a=b")
    passed = fire(root, "PreToolUse")

    assert (denied["effect"], denied["model"], denied["user"]) == (
        "tool_denied",
        ["Not that."],
        ["Not that."],
    )
    handler = {"command": GUARD, "exit": 2, "stdout": "", "stderr": "Not that.\n"}
    assert handler.items() <= denied["handlers"][0].items()
    assert (passed["effect"], passed["model"]) == ("none", [])
    assert passed["dropped"] == [{"text": "fine", "why": "plain stdout on PreToolUse reaches nobody"}]


def test_a_crash_is_told_apart_from_an_allow(tmp_path):
    fired = fire(plugin_with(tmp_path, {"PreToolUse": "echo broke >&2; exit 1"}), "PreToolUse")
    assert (fired["effect"], fired["handlers"][0]["result"], fired["user"]) == ("none", "error", ["broke"])


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        (
            {"matcher": "Write", "hooks": [{"type": "command", "command": ":"}]},
            "does not match the tool_name `Bash`",
        ),
        ({"matcher": "[", "hooks": [{"type": "command", "command": ":"}]}, "not a valid regular expression"),
        ({"hooks": [{"type": "command", "command": ":", "if": "Bash(git *)"}]}, "`if` rule"),
        ({"hooks": [{"type": "prompt", "prompt": "Safe?"}]}, "validated and not run"),
        ({"type": "command", "command": ":"}, "the plugin does not load"),
    ],
)
def test_it_says_why_a_handler_did_not_fire(entry, why, tmp_path):
    shown = hookproof("fire", plugin_with(tmp_path, {"PreToolUse": [entry]}), "PreToolUse").stdout
    assert re.search(rf"not fired +hooks/hooks.json:\d+ .*{re.escape(why)}", shown)


def test_values_take_the_type_that_the_host_sends(tmp_path):
    root = plugin_with(tmp_path, {})
    stop = fire(root, "Stop", "--set", "stop_hook_active=true", "--set", "last_assistant_message=42")["input"]
    write = fire(root, "PostToolUse", "--tool", "Write", "--set", "tool_input.file_path=.env")["input"]

    assert (stop["stop_hook_active"], stop["last_assistant_message"]) == (True, "42")
    assert write["tool_input"]["file_path"] == write["tool_response"]["filePath"] == f"{write['cwd']}/.env"
    assert "model" in fire(root, "SessionStart", "--set", "source=compact")["input"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["PreToolUs"], "did you mean `PreToolUse`"),
        (["Stop", "--tool", "Bash"], "not about a tool call"),
        (["PreToolUse", "--tool", "bash"], "did you mean `Bash`"),
        (["PreToolUse", "--set", "command=ls"], "did you mean `tool_input.command`"),
        (["SubagentStop", "--set", "stdout=x"], "never sends `stdout`"),
        (["Stop", "--set", "oops"], "KEY=VALUE"),
        (["Stop", "--service", "teapot"], "a service must be"),
        (["Stop", "--fake", "../a"], "name of a program"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(arguments, said, tmp_path):
    fired = hookproof("fire", plugin_with(tmp_path, {}), *arguments)
    assert fired.returncode == 2 and said in fired.stderr


@pytest.mark.parametrize(
    "name",
    [
        "a long prompt as an argument",
        "no first commit, in Python",
        "a reply that is not JSON, in Python",
        "a transcript that does not exist yet, in Node",
        "printing a symbol that cp1252 lacks",
    ],
)
def test_the_printed_rerun_command_repeats_the_failure(name, tmp_path):
    root = next(example for example in examples() if example.name == name).write(
        tmp_path / "it's here", fixed=False
    )
    rerun = re.search(r"(?m)^  rerun  (.*)$", hookproof("check", root).stdout)[1]
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    again = subprocess.run(["bash", "-c", f"{rerun} --format json"], capture_output=True, env=env)
    assert json.loads(again.stdout)["handlers"][0]["result"] == "error"
