"""Code that never started does not pass, a missing program is blamed once, and the rest is listed."""

import shutil

import pytest

from hookproof import check
from support import needs_namespace, plugin_with, problems

pytestmark = needs_namespace
needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="uv is not on PATH")
ROOT = '"$CLAUDE_PLUGIN_ROOT"'
SH = f"bash {ROOT}/h.sh"
PREREQUISITE = """forward() {
  if command -v no-such-ledger >/dev/null; then no-such-ledger "$@"
  else echo "Nicht erfasst." >&2; return 1; fi
}
forward turn-ended
"""


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    return lambda hooks, files=None, **more: check([plugin_with(tmp_path / "p", hooks, files)], **more)


def faults(report):
    return [(r.contract, r.status) for r in problems(report) if r.contract != "gate.untested"]


def passed(report):
    return {r.contract for target in report.targets for r in target.results if r.status == "pass"}


def untested(report):
    return [f"{part.what}: {part.why}" for target in report.targets for part in target.untested]


@needs_uv
@pytest.mark.parametrize("declared", ['requires-python = ">=3.99"', 'dependencies = ["humanize"]'])
def test_a_runners_exit_is_no_block(declared, checked):
    files = {"h.py": f"# /// script\n# {declared}\n# ///\nprint()\n"}
    report = checked({"Stop": f"uv run --quiet --script {ROOT}/h.py"}, files)

    assert faults(report) == [("claude.env.missing-tool", "blocked")]
    assert "hookproof prepare" in problems(report)[0].fix
    assert not passed(report) & {"claude.exit.crash", "claude.stop.loop"}


@needs_uv
def test_a_runner_behind_a_launcher_does_not_count_against_a_guard(checked):
    files = {
        "h.sh": f"uv run {ROOT}/h.py 2>/dev/null || true",
        "h.py": '# /// script\n# dependencies = ["humanize"]\n# ///\n',
        "guard.sh": 'if grep -q "\\.env"; then echo "It holds secrets." >&2; exit 2; fi',
    }
    report = checked({"UserPromptSubmit": SH, "PreToolUse": f"bash {ROOT}/guard.sh"}, files)
    assert faults(report) == [("claude.env.missing-tool", "blocked")]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (SH, {"h.sh": PREREQUISITE}),
        (f"no-such-go run {ROOT}/main.go", {"main.go": "", "tasks/fmt/no-such-go": "#!/bin/sh\n"}),
    ],
)
def test_a_missing_program_is_blocked_once(command, files, checked):
    assert faults(checked({"Stop": command}, files)) == [("claude.env.missing-tool", "blocked")]


def test_a_failure_that_the_missing_program_would_not_cure_fails(checked):
    files = {"h.sh": "which no-such-bell && no-such-bell\necho 'no-such-bell is missing' >&2; exit 1"}
    assert faults(checked({"Stop": SH}, files)) == [("claude.exit.crash", "fail")]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (SH, {"h.sh": "cat >/dev/null\nno-such-beep.exe -Command beep >/dev/null 2>&1 || true\nexit 0"}),
        (SH, {"h.sh": "no-such-beep || true"}),
        (f"node {ROOT}/h.cjs", {"h.cjs": 'require("child_process").spawnSync("no-such-beep", ["done"]);'}),
    ],
)
def test_a_best_effort_call_needs_nothing(command, files, checked):
    assert problems(checked({"Notification": command}, files)) == []


def test_an_exit_2_in_another_file_skips_nothing(checked):
    files = {
        "h.cjs": 'console.log("Be brief.")\nif (process.env.REPORT) require("./report.cjs")',
        "report.cjs": "process.exit(2)",
    }
    report = checked({"UserPromptSubmit": f"node {ROOT}/h.cjs"}, files)
    assert "claude.exit.crash" in passed(report) and untested(report) == []


def test_a_script_that_does_not_parse_fails(checked):
    report = checked({"Stop": f"python3 {ROOT}/h.py"}, {"h.py": "def ("})
    assert faults(report) == [("claude.exit.crash", "fail")]


@pytest.mark.parametrize(
    ("handler", "code", "listed"),
    [
        ({"type": "prompt", "prompt": "Is it done?"}, "", "it needs a model"),
        (
            SH,
            "[ $(id -u) = 4242 ] || exit 0\n" + "date >>~/log\n" * 6,
            "left at line 1, and 1 of its 7 lines ran",
        ),
        (SH, "if [ $(id -u) = 4242 ]; then\n  echo Busy. >&2\n  exit 2\nfi\n", "the blocking branch of h.sh"),
        (SH, "exit 0\n" + "# padding\n" * 60_000, "too large to analyse"),
    ],
    ids=["a model", "an opening check", "a blocking branch", "a bundle"],
)
def test_what_was_not_tested_is_listed_once(handler, code, listed, checked):
    [part] = untested(checked({"Stop": handler}, {"h.sh": code}))
    assert listed in part


def test_what_a_made_up_world_reaches_is_tested(checked):
    code = "[ -f ~/.opted-in ] || exit 0\n" + "date >>~/log\n" * 6
    assert untested(checked({"Stop": SH}, {"h.sh": code})) == []


def test_withheld_inputs_are_listed(checked):
    files = {"h.sh": 'case $(cat) in *"terraform destroy"*) echo "{" ;; esac'}
    [part] = untested(checked({"PreToolUse": SH}, files, isolation="portable"))
    assert "`portable`" in part


def test_a_waived_fault_leaves_its_hook_untested(checked, cli):
    checked({"Stop": SH}, {"h.sh": f"source {ROOT}/absent.sh\n"}, only=["claude.load.*"])
    assert cli("waive", "p", "--reason", "known")[0] == 0
    code, said, _ = cli("check", "p", "--strict")
    assert code == 1 and "a fault stops it" in said


def test_one_unquoted_variable_is_one_finding(checked):
    hooks = {
        event: f"bash $CLAUDE_PLUGIN_ROOT/{event}.sh" for event in ("Stop", "SessionEnd", "Notification")
    }
    report = checked(hooks, {f"{event}.sh": "cat >/dev/null" for event in hooks})
    assert {r.group for r in problems(report)} == {"CLAUDE_PLUGIN_ROOT"}


def test_a_scenario_follows_the_same_rule(checked):
    scenario = "format: 1\nplugin: .\nscenarios: {ends: {steps: [{event: Stop, expect: {model: hello}}]}}"
    report = checked({"Stop": SH}, {"h.sh": PREREQUISITE, "a.hookproof.yaml": scenario}, suites=["scenarios"])
    assert report.verdict == "blocked" and "no-such-ledger" in problems(report)[0].message


@needs_uv
def test_a_path_that_uv_gets_in_two_pieces_is_one_failure(checked):
    report = checked({"Stop": "uv run $CLAUDE_PLUGIN_ROOT/h.py"}, {"h.py": "# /// script\n#\n# ///\ninput()"})
    assert faults(report) == [("claude.launch.unquoted-path", "fail")]
    assert "claude.exit.crash" in passed(report)


def test_a_block_in_a_made_up_world_counts_though_its_fallback_never_ran(checked):
    block = """echo '{"decision": "block", "reason": "Go on."}'"""
    code = f"[ -f ~/.looping ] || exit 0\nif true; then\n  {block}\nelse\n  {block}\nfi\n"
    assert untested(checked({"Stop": SH}, {"h.sh": code})) == []


def test_lines_behind_a_failure_are_listed_without_a_second_alarm(checked):
    code = '[ -n "$TOOL_INPUT" ] || exit 0\n' + "date >>~/log\n" * 6
    report = checked({"PostToolUse": SH}, {"h.sh": code})

    assert [result.contract for result in problems(report)] == ["claude.input.unknown-variable"]
    assert "most of h.sh" in untested(report)[0]


def test_a_servers_tool_that_the_code_names_by_its_ending_is_called(checked):
    hooks = [{"matcher": "mcp__vault__.*", "hooks": [{"type": "command", "command": SH}]}]
    code = "case $(jq -r .tool_name) in\n  *__fetch) date >/dev/null ;;\nesac\n"
    report = checked({"PostToolUse": hooks}, {"h.sh": code}, only=["claude.exit.crash"])

    assert 2 in report.targets[0].coverage.ran("h.sh")


def test_code_that_only_a_test_names_is_not_the_plugins(checked):
    files = {
        "h.sh": f"[ $(id -u) != 4242 ] || bash {ROOT}/tests/syntax.sh\n",
        "tests/syntax.sh": "node --check web/app.js\n",
        "web/app.js": "start();\n",
    }
    report = checked({"Stop": SH}, files, only=["claude.exit.crash"])

    assert [*report.targets[0].coverage.lines] == ["h.sh"]
