"""A project's permission rules, variables and status line, against what the real host did."""

import json

import pytest

from hookproof.engine.host_recordings import differences
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.experiments import permissions, settings
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin, pinned
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.command_hooks.scenario import UserPermissions
from hookproof.model.scenario import Event
from support import plugin_with, write_files


def project(root, content, files=None):
    return write_files(root, {".claude/settings.json": json.dumps(content), **(files or {})})


def status_line(command):
    return {"statusLine": {"type": "command", "command": command}}


@pytest.mark.parametrize(("name", "experiment"), [("permissions", permissions), ("settings", settings)])
def test_the_simulator_does_what_is_recorded(name, experiment):
    with Lab() as lab:
        assert list(differences(pinned(name), experiment.observe(ProbePlugin(lab), pinned(name)))) == []


@pytest.mark.parametrize("row", pinned("status-line"), ids=lambda row: row["command"])
def test_a_status_line_shows_what_the_terminal_showed(row, play, tmp_path):
    [firing] = play(project(tmp_path, status_line(row["command"])), [Event("StatusLine")]).firings
    marks = ("MARK_ONE", "MARK_TWO", "MARK_OUT", "MARK_ERR", "MARK_KEY", "MARK_TEXT")

    assert [mark for mark in marks if mark in "".join(firing.outcome.user)] == row["shown"]
    assert firing.runs and not firing.outcome.model and not firing.outcome.blocks


def test_the_local_status_line_replaces_the_shared_one(tmp_path):
    local = {".claude/settings.local.json": json.dumps(status_line("echo mine"))}
    plugin = load(next(discover(str(project(tmp_path, status_line("echo ours"), local)))))
    assert [handler.command for handler in plugin.handlers] == ["echo mine"]


def test_the_status_line_is_no_hook_event(tmp_path):
    plugin = load(next(discover(str(plugin_with(tmp_path, {"StatusLine": "echo hi"})))))
    assert not plugin.handlers and "has no event `StatusLine`" in plugin.problems[0].message


def test_a_python_path_in_the_settings_holds_beside_the_tracer(play, tmp_path):
    command = """python3 -c 'import json, sys, own; print(own.WORD, json.load(sys.stdin)["version"])'"""
    root = project(
        tmp_path, {**status_line(command), "env": {"PYTHONPATH": "lib"}}, {"lib/own.py": "WORD = 7"}
    )
    [run] = play(root, [Event("StatusLine")]).runs

    assert run.completed.stdout == "7 2.1.358\n"
    assert ("version",) in [read.path for read in run.notes.reads]


def test_rules_alone_make_a_target_only_where_the_settings_are_named(tmp_path):
    root = project(tmp_path, {"permissions": {"deny": ["WebFetch"]}})
    found = [len(list(discover(str(root / path)))) for path in ("", ".claude", ".claude/settings.json")]
    assert found == [0, 1, 1]


def test_a_slash_in_a_users_own_rule_starts_at_the_settings_folder(play, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    root = project(tmp_path, {"permissions": {"deny": ["Edit(/a.txt)"]}, "hooks": {}})
    steps = [Event("PreToolUse", "Write", {"tool_input.file_path": p}) for p in ("a.txt", "../.claude/a.txt")]
    trace = play(root, steps, permissions=UserPermissions(follows_rules=True))
    assert [firing.outcome.effect for firing in trace.firings] == ["none", "tool_denied"]
