"""One fault is reported by one contract."""

import json

import pytest

from hookproof import check
from hookproof_fixtures.broken import Example
from support import needs_namespace, plugin_with, problems, write_files

COMMAND = 'command = json.load(sys.stdin)["tool_input"]["command"]\n'
FAULTS = {
    "a crash in the branch that blocks": (
        "claude.exit.crash",
        {"py": COMMAND + 'if "rm -rf" in command:\n    print(reason)\n    sys.exit(2)\n'},
    ),
    "a crash for want of a field": (
        "claude.input.unknown-field",
        {"event": "UserPromptSubmit", "py": 'json.load(sys.stdin)["user_prompt"]'},
    ),
    "a crash for want of a variable": (
        "claude.input.unknown-variable",
        {"event": "Stop", "py": 'os.environ["CLAUDE_SESSION_ID"]'},
    ),
    "a syntax error on an event that is made from types": (
        "claude.exit.crash",
        {"event": "TeammateIdle", "sh": "if then ("},
    ),
}


@needs_namespace
@pytest.mark.parametrize("name", FAULTS)
def test_only_its_contract_reports_it(name, tmp_path):
    contract, parts = FAULTS[name]
    report = check([Example("claude_code", "", name, [], **parts).write(tmp_path, fixed=False)])

    results = (result for target in report.targets for result in target.results)
    alarms = [r for r in results if r.status in ("fail", "warn") and not r.contract.startswith("gate.")]
    assert [(result.contract, result.status) for result in alarms] == [(contract, "fail")]


@needs_namespace
def test_a_relative_path_at_the_start_is_one_more_place_of_the_failure(tmp_path):
    entries = [{"hooks": [{"type": "command", "command": "bash .claude/h.sh"}]}]
    settings = json.dumps({"hooks": {"SessionStart": entries, "Stop": entries}}, indent=1)
    root = write_files(tmp_path, {".claude/settings.json": settings, ".claude/h.sh": "true\n"})

    [result] = problems(check([root], only=["claude.launch.relative-path"]))

    assert (result.status, len(result.places)) == ("fail", 2)


@needs_namespace
def test_the_log_of_a_hook_that_is_declared_twice_is_no_lost_message(tmp_path):
    entry = {"hooks": [{"type": "command", "command": 'bash "$CLAUDE_PLUGIN_ROOT/h.sh"'}]}
    code = 'grep -q deploy && date >/dev/null\necho "Prompt seen" >&2\n'
    root = plugin_with(tmp_path, {"UserPromptSubmit": [entry, entry]}, {"h.sh": code})

    assert problems(check([root], only=["claude.output.lost"])) == []
