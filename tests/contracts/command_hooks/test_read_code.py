"""Whole checks for the contracts that read code: other systems, and the lines that never ran."""

import json

import pytest

from hookproof import check
from support import hookproof, needs_namespace, plugin_with

pytestmark = needs_namespace
RUN = '"${CLAUDE_PLUGIN_ROOT}/hook"'
BASH, PYTHON = "#!/bin/bash\n", "#!/usr/bin/env python3\nimport json, sys, time\n"
NEVER = "if time.time() < 9:\n    "


def results(tmp_path, script, only, events=("SessionStart",), files=None):
    root = plugin_with(tmp_path, dict.fromkeys(events, RUN), {"hook": script, **(files or {})})
    return list(check([root], only=only).targets[0].results)


def test_each_construct_that_macos_lacks_is_one_warning(tmp_path):
    script = """cmd=$(jq -r .source)
declare -A why=([drop]="No dropping tables")
low=${cmd,,}
mapfile -t lines <<<"$low"
date -d yesterday +%F >/dev/null
stat -c %Y . >/dev/null
if timeout 2 grep -qP 'drop' <<<"$low"; then stat -c %s .; fi
"""
    found = results(tmp_path, BASH + script, ["claude.env.macos"])
    assert [(r.status, r.line) for r in found] == [("warn", line) for line in (3, 4, 5, 6, 7, 8, 8)]


@pytest.mark.parametrize(
    ("then", "status"), [('[ "$size" -ge 0 ] && echo Hello', "pass"), ('echo "It takes $size."', "warn")]
)
def test_a_hidden_error_is_reported_unless_a_stand_in_shows_that_nothing_changes(tmp_path, then, status):
    script = f'size=$(stat -c %s "$0" 2>/dev/null || echo 0)\n{then}\n'
    assert [r.status for r in results(tmp_path, BASH + script, ["claude.env.macos"])] == [status]


def test_a_call_that_fails_here_too_proves_nothing(tmp_path):
    script = 'size=$(stat -c %s absent 2>/dev/null || echo 0)\necho "$size"\n'
    assert [r.status for r in results(tmp_path, BASH + script, ["claude.env.macos"])] == ["warn"]


def test_a_script_that_a_command_runs_is_read_without_any_hook(tmp_path):
    files = {
        "commands/go.md": "!`bash ${CLAUDE_PLUGIN_ROOT}/go.sh`",
        "go.sh": "tac log",
        "other.sh": "tac log",
    }
    [found] = results(tmp_path, "", ["claude.env.macos"], (), files)
    assert (found.status, found.file, found.other_places) == ("warn", "go.sh", [])


def test_a_hook_for_windows_fails_and_is_not_blocked(tmp_path):
    found = results(tmp_path, BASH + "powershell.exe -c beep\n", ["claude.env.*"])
    assert [(r.contract, r.status) for r in found if r.status not in ("pass", "skip")] == [
        ("claude.env.windows-only", "fail")
    ]


def test_so_does_a_server(tmp_path):
    servers = {"mcpServers": {"notes": {"command": "cmd", "args": ["/c", "npx", "notes"]}}}
    root = plugin_with(tmp_path, {}, {".mcp.json": json.dumps(servers)})
    assert [r.status for t in check([root], only=["mcp.start"]).targets for r in t.results] == ["fail"]


def test_the_plugins_linter_settings_change_nothing_and_dead_code_only_warns(tmp_path):
    script = f"{PYTHON}{NEVER}first()\ndef unused():\n    second()\n"
    found = results(tmp_path, script, ["claude.code.error"], files={"ruff.toml": 'builtins = ["first"]'})
    assert [(r.status, r.line) for r in found] == [("fail", 4), ("warn", 6)]


def test_a_file_that_never_started_warns_only_if_it_is_imported(tmp_path):
    script = f"{PYTHON}{NEVER}import helper\n    open('template.py')\n"
    files = {"helper.py": "first()\n", "template.py": "second()\n"}
    found = results(tmp_path, script, ["claude.code.error"], files=files)
    assert [(r.status, r.file) for r in found] == [("warn", "helper.py")]


def test_a_name_that_crashed_a_run_is_not_reported_again(tmp_path):
    script = f"{PYTHON}if 'startup' in sys.stdin.read():\n    os.getcwd()\n{NEVER}os.getpid()\n"
    found = results(tmp_path, script, ["claude.code.error", "claude.exit.crash"])
    assert [r.contract for r in found if r.status == "fail"] == ["claude.exit.crash"]


def test_a_missing_analyser_is_untested_and_is_not_looked_for_when_every_line_ran(tmp_path, monkeypatch):
    monkeypatch.setattr("hookproof.analysers.shell.find_shellcheck", lambda: None)
    [result] = results(tmp_path / "all", BASH + "echo Hello\n", ["claude.code.error"])
    assert result.status == "pass"
    script = BASH + 'echo Hello\nif [ "$(date +%s)" -lt 9 ]; then\n  echo Early\nfi\n'
    [result] = results(tmp_path / "some", script, ["claude.code.error"])
    assert (result.status, result.cause, "shellcheck" in result.fix) == ("skip", "untested", True)
    strict = hookproof("check", tmp_path / "some", "--strict")
    assert (strict.returncode, "ShellCheck is missing" in strict.stdout) == (0, True)


@pytest.mark.parametrize(
    ("answer", "events", "status"),
    [
        ('{"hookSpecificOutput": {"additionalContext": text}}', ["SessionStart"], "fail"),
        ('{"hookSpecificOutput": {"additionalContext": text}}', ["SessionStart", "Stop"], "warn"),
        ('{"hookSpecificOutput": {"hookEventName": "SessionStart"}}', ["SessionStart", "Stop"], "pass"),
        ('{"hookSpecificOutput": {"hookEventName": text}, "continue": text}', ["SessionStart"], "pass"),
        ('{"decision": "deny", "for": "Gemini"}', ["SessionStart"], "pass"),
    ],
)
def test_an_unreached_answer_fails_only_where_its_event_is_certain(tmp_path, answer, events, status):
    script = f"{PYTHON}text = 'a'\n{NEVER}print(json.dumps({answer}))\n"
    assert [r.status for r in results(tmp_path, script, ["claude.output.unreached-answer"], events)] == [
        status
    ]
