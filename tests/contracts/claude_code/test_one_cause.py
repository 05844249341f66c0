"""One fault is reported by one contract."""

import pytest

from hookproof import check
from hookproof_fixtures.broken import Example
from support import needs_namespace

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
