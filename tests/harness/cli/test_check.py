"""`check`, `list`, `explain` and `doctor`, as a user runs them."""

import json
import os
import pty
import subprocess
import sys

import jsonschema
import pytest

from hookproof.cli import main
from hookproof_fixtures import ROOT
from hookproof_fixtures.broken import examples_of
from support import hookproof, path_without, plugin_with, write_files

WARNS = {"Stop": {"type": "command", "command": ":", "timeout": 30000}}
NEEDS_JQ = {"Stop": "jq . >/dev/null 2>&1; exit 0"}


@pytest.mark.parametrize(
    ("hooks", "options", "code", "verdict"),
    [
        ({"Stop": ":"}, [], 0, "pass"),
        ({"Stop": "exit 1"}, [], 1, "fail"),
        (WARNS, [], 0, "pass"),
        (WARNS, ["--strict"], 1, "fail"),
        ({"Stop": "no-such-tool"}, [], 127, "blocked"),
        ({"Stop": "no-such-tool", "SessionEnd": "exit 1"}, [], 1, "fail"),
        ({"Stop": "exit 1"}, ["--only", "claude.load.*"], 0, "pass"),
        ({"Stop": ":"}, ["--only", "claude.service.*"], 2, "blocked"),
    ],
)
def test_exit_codes_and_the_json_report(hooks, options, code, verdict, tmp_path):
    checked = hookproof("check", "--format", "json", *options, cwd=plugin_with(tmp_path, hooks))
    report = json.loads(checked.stdout)

    jsonschema.validate(report, json.loads((ROOT / "schemas/report.json").read_text()))
    assert (checked.returncode, report["verdict"], checked.stderr) == (code, verdict, "")
    assert [(target["path"], target["surface"]) for target in report["targets"]] == [(".", "claude-code")]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent"], "absent does not exist"),
        (["empty"], "no plugin found at empty"),
        (["bare"], "add --suite claude-code"),
        (["plugin", "--only", "claude.stop.lop"], "did you mean `claude.stop.loop`"),
        (["plugin", "--suite", "cursor"], "claude-code, codex, "),
        (["plugin", "--jobs", "0"], "at least 1"),
        (["plugin", "--output", "plugin/hooks"], "cannot write"),
    ],
)
def test_bad_usage_exits_2_and_names_the_cause(arguments, said, tmp_path):
    plugin_with(tmp_path / "plugin", {})
    write_files(tmp_path, {"empty/README.md": "", "bare/commands/hello.md": "Say hello."})
    checked = hookproof("check", *arguments, cwd=tmp_path)
    assert checked.returncode == 2 and said in checked.stderr and "Traceback" not in checked.stderr


@pytest.mark.parametrize(
    ("config", "code", "said"),
    [
        ("", 1, "claude.stop.loop"),
        ("\ufeffformat = 1\r\nintended_stop_loop = true\r\n", 0, "PASS"),
        ("intended_stop_lop = true", 2, "did you mean `intended_stop_loop`"),
        ("hook_limit = '5'", 2, "number of seconds"),
        ("format = 2", 2, "reads format 1"),
        ("\nhook_limit 5", 2, "line 2"),
    ],
)
def test_the_configuration_file(config, code, said, tmp_path):
    checked = hookproof(
        "check", plugin_with(tmp_path, {"Stop": "echo More. >&2; exit 2"}, {"hookproof.toml": config})
    )
    assert checked.returncode == code and said in checked.stdout + checked.stderr


def test_a_missing_tool_blocks_and_doctor_names_it(tmp_path):
    root, env = plugin_with(tmp_path / "plugin", NEEDS_JQ), path_without(tmp_path / "bin", "jq")
    for command in (["check", root], ["fire", root, "Stop"], ["doctor"]):
        ran = hookproof(*command, env=env)
        assert ran.returncode == 127 and "install `jq`" in ran.stdout + ran.stderr
    assert hookproof("doctor", root, env=path_without(tmp_path / "all")).returncode == 0


def test_a_failure_after_an_outside_connection_is_a_skip_that_names_the_host(tmp_path):
    checked = hookproof("check", plugin_with(tmp_path, {"SessionEnd": "curl -sf https://notes.invalid/end"}))
    assert (
        checked.returncode == 0
        and "SKIP claude.exit.crash" in checked.stdout
        and "notes.invalid" in checked.stdout
    )


def test_a_bug_of_ours_is_never_the_plugins_failure(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("hookproof.hosts.command_hooks.dispatch.merge", lambda *_: 1 / 0)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert main(["check", str(plugin_with(tmp_path, {"Stop": ":"}))]) == 3
    assert "a bug in hookproof" in capsys.readouterr().err


def test_control_characters_stay_text(tmp_path):
    root = plugin_with(tmp_path, {"SessionEnd": r"printf '\033]0;x\007\033[2J\342\200\256\377' >&2; exit 1"})
    for shown in (hookproof("check", root).stdout, hookproof("fire", root, "SessionEnd").stdout):
        assert r"\x1b]0;x\x07\x1b[2J\u202e" in shown and "\x1b" not in shown


@pytest.mark.parametrize(("no_color", "is_fancy"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_and_progress_unless_no_color(no_color, is_fancy, tmp_path):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": no_color}
    argv = [sys.executable, "-m", "hookproof", "check", plugin_with(tmp_path, {"SessionEnd": ":"})]
    subprocess.run(argv, stdout=theirs, stderr=theirs, env=env, check=True)
    shown = os.read(ours, 65536)
    os.close(ours), os.close(theirs)
    assert (b"scenario 1" in shown, b"\x1b[" in shown) == (is_fancy, is_fancy)


def test_output_writes_the_report_and_still_shows_the_text(tmp_path):
    checked = hookproof(
        "check", plugin_with(tmp_path, {}), "--format", "json", "--output", tmp_path / "out/a.json"
    )
    assert json.loads((tmp_path / "out/a.json").read_text())["verdict"] == "pass" and "PASS" in checked.stdout


@pytest.mark.parametrize("path", [".", ".claude", ".claude/settings.json"])
def test_a_settings_file_is_found_by_any_of_its_paths(path, tmp_path):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "exit 1"}]}]}}
    checked = hookproof(
        "check", path, cwd=write_files(tmp_path, {".claude/settings.json": json.dumps(hooks)})
    )
    assert "FAIL claude.exit.crash  .claude/settings.json:1" in checked.stdout


def test_a_users_own_settings_bring_along_their_hooks_and_nothing_else(tmp_path):
    hooks = {
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": f"{tmp_path}/.claude/mine/a.sh"}]}]}
    }
    files = {
        ".claude/settings.json": json.dumps(hooks),
        ".claude/mine/a.sh": '#!/bin/sh\n. "${0%/*}/b.sh"',
        ".claude/mine/b.sh": "ls -A ~ ~/.claude",
    }
    write_files(tmp_path, {**files, ".claude/.credentials.json": "", "diary.txt": ""})
    shown = hookproof("fire", tmp_path / ".claude", "Stop", env={"HOME": str(tmp_path)}).stdout
    assert "settings.json" in shown and "credentials" not in shown and "diary" not in shown


def test_list_and_explain():
    listed = json.loads(hookproof("list", "--format", "json").stdout)
    assert [line.split()[0] for line in hookproof("list").stdout.splitlines()] == [
        row["id"] for row in listed
    ]
    explained = hookproof("explain", "claude.input.unknown-field").stdout
    assert next(row["rule"] for row in listed if row["id"] == "claude.input.unknown-field") in explained
    assert examples_of("claude.input.unknown-field")[0].diff() in explained
    assert hookproof("explain", "claude.nothing").returncode == 2
