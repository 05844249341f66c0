"""`--host real`, as an author meets it."""

import json

import pytest

from e2e.claude_code.driving import host_for
from hookproof.engine import host_recordings
from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.http import Behaviour
from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.claude_code.real.deliveries import Heard
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall
from hookproof.model.errors import NotExercised
from hookproof.model.scenario import Event
from hookproof_fixtures.broken import examples_of
from support import hookproof, needs_namespace, plugin_with, write_files

real_host = pytest.mark.real_host


@real_host
@pytest.mark.real_host_short
def test_fire_uses_fakes_and_none_of_the_users_settings(tmp_path):
    theirs = {
        "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo theirs >&2; exit 2"}]}]}
    }
    home = write_files(tmp_path / "home", {".claude/settings.json": json.dumps(theirs)})
    script = 'curl -s localhost:7777/check >&2; gh pr list >&2; echo "key=$ANTHROPIC_API_KEY" >&2; exit 2'
    options = ["--service", "ok", "--service-body", "No. ", "--fake", "gh=Really. ", "--format", "json"]
    env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "ANTHROPIC_API_KEY": "theirs"}
    root = plugin_with(tmp_path / "plugin", {"PreToolUse": script})
    fired = json.loads(hookproof("fire", root, "PreToolUse", "--host", "real", *options, env=env).stdout)

    assert (fired["effect"], fired["model"]) == ("tool_denied", ["No. Really. key="])
    assert len(fired["handlers"]) == len(fired["requests"]) == 1


@real_host
def test_check_fails_a_broken_plugin_and_names_the_host(tmp_path):
    root = examples_of("claude.output.rejected")[0].write(tmp_path, fixed=False)
    [target] = json.loads(hookproof("check", root, "--host", "real", "--format", "json").stdout)["targets"]
    [failure] = [result for result in target["results"] if result["status"] == "fail"]

    assert target["host"] == f"the real Claude Code {VERSION}"
    assert failure["contract"] == "claude.output.rejected" and failure["rerun"].endswith("--host real")


@real_host
@pytest.mark.parametrize(
    ("step", "why"),
    [
        (Event("Notification"), "only an interactive session"),
        (Event("Stop", None, {"model": "another"}), "sends `model` as"),
        (ToolCall("WebFetch"), "leads to PostToolUseFailure"),
    ],
)
def test_what_cannot_be_provoked_is_not_exercised(step, why, lab, tmp_path):
    allow = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    host = host_for(plugin_with(tmp_path, {"PreToolUse": f"echo '{json.dumps(allow)}'"}), lab)
    with pytest.raises(NotExercised, match=why):
        host.play(HookScenario("test", [step]))


@real_host
def test_the_host_calls_an_http_handler_itself_and_never_a_fake_program(lab, tmp_path):
    root = plugin_with(tmp_path, {"UserPromptSubmit": {"type": "http", "url": "http://localhost:7777/hook"}})
    answer = json.dumps({"decision": "block", "reason": "Not now."})
    world = HookWorld(service=Behaviour("ok", body=answer), binaries=[FakeBinary("git", exit=9)])
    [firing] = host_for(root, lab).play(HookScenario("test", [Event("UserPromptSubmit")], world)).firings

    assert (firing.outcome.effect, firing.outcome.user) == ("prompt_blocked", ["Not now."])
    assert [request.target for request in firing.runs[0].requests] == ["/hook"]


@needs_namespace
@pytest.mark.parametrize(
    ("program", "said"), [("", "which is no program"), ("#!/bin/sh\nexit 1\n", "does not run")]
)
def test_without_a_working_program_it_is_blocked(program, said, tmp_path):
    env = {"HOOKPROOF_CLAUDE": str(write_files(tmp_path, {"bin/claude": program}) / "bin/claude")}
    checked = hookproof(
        "check", plugin_with(tmp_path / "plugin", {"Stop": "true"}), "--host", "real", env=env
    )

    assert checked.returncode == 127 and said in checked.stdout


def test_a_text_counts_only_where_the_host_put_it_for_that_event():
    heard = Heard(
        "model", 0, ["Stop hook additional context: ok\nIt looks ok", "PreToolUse:Bash hook error: ok"]
    )

    assert heard.take("ok", "PostToolUse") is None
    assert heard.take("ok", "PreToolUse") == ((1, 28), "ok")
    assert heard.take("ok", "PreToolUse") is None


def test_a_recording_is_compared_by_row_and_written_only_if_it_changed(tmp_path):
    old = {"a.json": [{"id": "x", "seen": {"effect": "none"}}], "b.json": {"field": 1}}
    new = {**old, "a.json": [{"id": "x", "seen": {"effect": "tool_denied"}}], "c.json": {}}
    host_recordings.write(old, tmp_path)

    assert list(host_recordings.changes(new, tmp_path)) == [
        'a.json: x/seen/effect: "none" -> "tool_denied"',
        "c.json: new",
    ]
    assert (host_recordings.write(new, tmp_path), host_recordings.write(new, tmp_path)) == (2, 0)
