"""`hookproof fire --input`"""

import json
import os
import subprocess
import sys

import pytest

from harness.scenarios.samples import OPENCODE
from harness.scenarios.scripted import GUARD, hook_plugin
from support import hookproof, needs_bun, write_files

CAPTURED = {
    "session_id": "abc",
    "cwd": "/home/ada/shop",
    "hook_event_name": "PreToolUse",
    "tool_name": "Read",
    "tool_input": {"file_path": "/home/ada/shop/.env", "limit": 3},
}


@pytest.fixture
def plugin(tmp_path):
    return hook_plugin(tmp_path, "PreToolUse", GUARD)


def fired(root, data, *more):
    write_files(root, {"in.json": data})
    return hookproof("fire", ".", "--input", "in.json", *more, "--format", "json", cwd=root)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_saved_payload_is_sent_in_the_scratch_project(plugin, encoding):
    data = json.loads(
        fired(plugin, json.dumps(CAPTURED, indent=1).replace("\n", "\r\n").encode(encoding)).stdout
    )

    assert data["effect"] == "tool_denied"
    assert data["input"]["tool_input"] == {"file_path": f"{data['input']['cwd']}/.env", "limit": 3}


def test_set_changes_a_field_of_the_payload(plugin):
    data = json.loads(
        fired(plugin, json.dumps(CAPTURED), "PreToolUse", "--set", "tool_input.file_path=a").stdout
    )

    assert (data["effect"], data["input"]["tool_input"]["limit"]) == ("none", 3)


@pytest.mark.parametrize(
    ("text", "more", "cause"),
    [
        ("", [], "in.json:1: it is empty"),
        ("{}\n{}", [], "in.json:2: more follows the first payload"),
        ("7", [], "a payload is a JSON object"),
        ('{"prompt": "Hi"}', [], "name the EVENT"),
        ('{"promt": "Hi"}', ["UserPromptSubmit"], "none of the fields"),
        (json.dumps(CAPTURED), ["Stop"], "a payload of PreToolUse, not of Stop"),
    ],
)
def test_a_bad_payload_is_named(plugin, text, more, cause):
    ran = fired(plugin, text, *more)

    assert (ran.returncode, cause in ran.stderr) == (2, True), ran.stderr


def test_stdin_is_read_only_if_asked_and_never_waited_for(plugin):
    def run(*more, **stdin):
        argv = [sys.executable, "-m", "hookproof", "fire", plugin, "PreToolUse", *more]
        return subprocess.run(argv, capture_output=True, text=True, **stdin)

    assert "tool_denied" in run("--input", "-", input=json.dumps(CAPTURED)).stdout
    assert "add --input -" in run(input=json.dumps(CAPTURED)).stderr
    reading, writing = os.pipe()
    with open(reading) as empty, open(writing, "w"):
        assert run(stdin=empty).stderr == ""


@needs_bun
def test_opencode_takes_a_hooks_arguments_or_an_event(tmp_path):
    root = write_files(tmp_path, {".opencode/plugin/guard.ts": OPENCODE})
    call = {"input": {"tool": "write", "sessionID": "ses_1"}, "output": {"args": {"filePath": "/a/.env"}}}
    event = {"type": "file.edited", "properties": {"file": "/a/b.py"}}

    assert json.loads(fired(root, json.dumps(call), "tool.execute.before").stdout)["effect"] == "tool_denied"
    sent = json.loads(fired(root, json.dumps(event)).stdout)["input"]["input"]["event"]
    assert sent["properties"] == event["properties"]
    assert '{"input": ..., "output": ...}' in fired(root, '{"tool": "write"}', "tool.execute.before").stderr
