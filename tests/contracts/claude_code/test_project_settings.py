"""`check` on matchers, and on a project's rules, variables and status line."""

import json

import pytest

from hookproof import check
from support import hookproof, plugin_with, problems, write_files

HOSTS = ["simulated", pytest.param("real", marks=[pytest.mark.real_host, pytest.mark.real_host_short])]
RULES = {
    "deny": ["Bash(touch *)", "Edit(./locked.txt)", "WebSearch"],
    "ask": ["Bash(git push *)"],
    "allow": ["Bash(npm test)"],
}
STEPS = """
scenarios:
  rules:
    - {tool: Bash, with: {command: touch x}, expect: denied}
    - {tool: Write, with: {file_path: locked.txt}, expect: denied}
    - {tool: WebSearch, expect: denied}
    - {tool: Bash, with: {command: git push origin}, expect: asks}
    - {tool: Bash, with: {command: npm test}, expect: approved}
    - {tool: Bash, with: {command: make}, expect: allowed}
  mistaken:
    - {tool: Bash, with: {command: touch x}, expect: allowed}
"""


def table(event, command, matcher=""):
    return {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}


def project(root, files=None, **settings):
    return write_files(root, {".claude/settings.json": json.dumps(settings, indent=1), **(files or {})})


def found(report):
    return [(result.contract, result.status) for result in problems(report)]


@pytest.mark.parametrize(
    ("event", "matcher", "status"),
    [
        *(("PreToolUse", tool, None) for tool in ("SendUserFile", "SetGoal", "propose_skills", "KillShell")),
        ("PreToolUse", "SendUserFiles", "fail"),
        ("Notification", "permision_prompt", "fail"),
        ("Notification", "idle_prompt|permission-prompt", "fail"),
        ("Notification", "permission", "warn"),
        ("Notification", "permission_prompt|some_later_type", None),
        ("Notification", "elicitation_.*|^agent", None),
        ("Notification", "quota_auto_resume_(fired|stale)", None),
        ("ConfigChange", "project-settings", "fail"),
        ("ConfigChange", "skills|user_settings", None),
        ("Interrupt", "stop", "fail"),
        ("DirectoryAdded", "slash", "fail"),
    ],
)
def test_which_matchers_select_something(event, matcher, status, tmp_path):
    report = check([plugin_with(tmp_path, table(event, "true", matcher))], only=["claude.wiring.never-fires"])
    assert [result.status for result in report.targets[0].results] == [status or "pass"]


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("hooks", [{}, {"hooks": table("PreToolUse", "true", "Bash|Write")}], ids=len)
def test_rules_decide_the_calls_of_a_scenario(hooks, host, tmp_path):
    root = project(tmp_path, {"tests/p.hookproof.yaml": STEPS}, permissions=RULES, **hooks)
    report = check([root], suites=["scenarios"], host=host)

    assert sorted(result.status for target in report.targets for result in target.results) == ["fail", "pass"]
    assert "`Bash(touch *)` at .claude/settings.json:4 denies the call" in problems(report)[0].message


@pytest.mark.parametrize("host", HOSTS)
def test_a_scenario_overrides_a_variable_of_the_settings(host, tmp_path):
    steps = "world: {env: {B: own}}\nscenarios: {env: [{prompt: Hi, expect: {model: true own}}]}"
    hooks = table("UserPromptSubmit", 'echo "$A $B"')
    root = project(tmp_path, {"p.hookproof.yaml": steps}, env={"A": True, "B": "shared"}, hooks=hooks)
    report = check([root], suites=["scenarios"], host=host)
    assert [result.status for result in report.targets[0].results] == ["pass"]


def test_a_call_that_no_rule_covers_tests_the_rules(tmp_path):
    steps = {"p.hookproof.yaml": "scenarios: {free: [{tool: Read, expect: allowed}]}"}
    report = check(
        [project(tmp_path, steps, permissions=RULES, hooks=table("Stop", "true"))], suites=["scenarios"]
    )
    assert [result.status for result in report.targets[0].results] == ["pass"]


def test_fire_names_the_rule(tmp_path):
    root = project(tmp_path, permissions=RULES, hooks=table("PreToolUse", "true"))
    said = hookproof("fire", root, "PreToolUse", "--set", "tool_input.command=touch x").stdout
    assert "tool_denied" in said and "`Bash(touch *)` at .claude/settings.json:4 denies" in said


def test_a_guard_behind_a_rule_is_still_tried(tmp_path):
    guard = {".claude/guard.sh": "if grep -q '[.]env'; then\n  echo No. >&2\n  exit 2\nfi\n"}
    hooks = table("PreToolUse", 'bash "$CLAUDE_PROJECT_DIR/.claude/guard.sh"', "Write")
    assert found(check([project(tmp_path, guard, permissions={"deny": ["Write"]}, hooks=hooks)])) == []


@pytest.mark.parametrize(
    ("rules", "is_inert"),
    [
        *(([rule], True) for rule in ("Write(.env)", "bash(rm *)", "Bash(rm", "WebFetch(https://a.test/*)")),
        (["Write(.env)", "Edit(.env)"], False),
        (["Write", "Bash(rm *)", "mcp__db", "WebFetch(domain:a.test)", "SomeLaterTool"], False),
    ],
)
def test_a_rule_that_stops_nothing_warns(rules, is_inert, tmp_path):
    root = project(tmp_path, permissions={"deny": rules, "allow": ["Write(a)"]}, hooks={})
    report = check([root], only=["claude.load.*"])
    assert found(report) == [("claude.load.ignored-key", "warn")] * is_inert


def test_one_malformed_key_voids_the_file(tmp_path):
    report = check([project(tmp_path, permissions={"deny": "Bash"}, hooks=table("Stop", "true"))])
    assert found(report) == [("claude.load.hooks", "fail")]
    assert "`permissions.deny` must be an array" in problems(report)[0].message


SOUND = """import json, sys
data = json.load(sys.stdin)
used = data["context_window"]["used_percentage"] or 0
mode = data.get("vim", {}).get("mode", "")
print(f"\\033[1m{data['model']['display_name']}\\033[0m {used:.0f}% {mode}")
print(data["workspace"]["current_dir"])
"""


@pytest.mark.parametrize(
    ("old", "new", "contracts"),
    [
        ("", "", []),
        (" or 0", "", ["claude.exit.crash"]),
        (
            'data["workspace"]["current_dir"]',
            'data["workspace"].get("currentDir")',
            ["claude.input.unknown-field"],
        ),
        ('["current_dir"])', '["current_dir"])\nsys.exit(2)', ["claude.exit.crash"]),
    ],
    ids=["sound", "null in a new session", "a field that is not sent", "exit 2"],
)
def test_a_status_line_is_checked_like_a_hook(old, new, contracts, tmp_path):
    line = {"type": "command", "command": 'python3 "$CLAUDE_PROJECT_DIR/.claude/line.py"'}
    report = check([project(tmp_path, {".claude/line.py": SOUND.replace(old, new)}, statusLine=line)])
    assert found(report) == [(contract, "fail") for contract in contracts]
