"""What only hookproof's made-up world or its time limit kept from running is untested, and no fault."""

import pytest

from hookproof import check
from support import needs_namespace, plugin_with, problems

pytestmark = needs_namespace
SPINS = "while True: pass\n"


def found_in(root, command, files):
    report = check(
        [plugin_with(root, {"SessionStart": command}, {"hookproof.toml": "hook_limit = 1", **files})]
    )
    return {result.contract: result for result in problems(report)}


def test_a_tool_that_is_still_at_work_is_no_hang(tmp_path):
    [(contract, result)] = found_in(tmp_path, "python3 -m timeit -n 99999999999", {}).items()
    assert contract == "gate.untested" and "still at work after 1 s" in result.message


def test_an_endless_loop_of_its_own_is_one(tmp_path):
    found = found_in(tmp_path, 'python3 "$CLAUDE_PLUGIN_ROOT/hook.py"', {"hook.py": SPINS})
    assert found["claude.time.hang"].status == "fail"


@pytest.mark.parametrize(
    ("looked_for", "contract"),
    [("notes/index.md", "gate.untested"), ('"$CLAUDE_PLUGIN_ROOT/built"', "claude.launch.not-started")],
)
def test_a_command_that_first_looks_for_a_file(looked_for, contract, tmp_path):
    command = f'[ -f {looked_for} ] && bash "$CLAUDE_PLUGIN_ROOT/hook.sh" || true'
    assert [*found_in(tmp_path, command, {"hook.sh": "echo Read the notes."})] == [contract]


@pytest.mark.parametrize(
    ("test", "status"), [("diff missing.lock /dev/null 2>/dev/null", "warn"), ("false", "fail")]
)
def test_a_stop_hook_that_holds_on_until_a_tool_is_content_only_warns(test, status, tmp_path):
    root = plugin_with(tmp_path, {"Stop": f"{test} || {{ echo Renew the lockfile. >&2; exit 2; }}"})
    [result] = check([root], only=["claude.stop.loop"]).targets[0].results
    assert result.status == status


ASKS = '[ -n "${%s:-}" ] || { echo "%s fehlt." >&2; exit 1; }\necho Hello.\n'
RUNS_IT = 'bash "$CLAUDE_PLUGIN_ROOT/hook.sh"'


def test_a_hook_that_asks_for_a_variable_is_blocked_until_it_is_given_one(tmp_path):
    files = {"hook.sh": ASKS % ("NOTES_VAULT", "NOTES_VAULT")}
    [(contract, result)] = found_in(tmp_path / "bare", RUNS_IT, files).items()
    assert (contract, result.status, result.line) == ("claude.env.missing-tool", "blocked", 1)
    assert "`NOTES_VAULT`" in result.message
    assert not found_in(tmp_path / "set", RUNS_IT, {**files, "hookproof.toml": 'env.NOTES_VAULT = "notes"'})


@pytest.mark.parametrize(
    "script",
    [
        ASKS % ("TOOL_INPUT", "TOOL_INPUT"),
        'set -u\necho "$NOTES_VAULT"',
        '[ -z "$SKIP_NOTES" ] || exit 0\necho "Failed. Set SKIP_NOTES." >&2; exit 1',
        'echo "$NOTES_VAULT" >/dev/null\necho "NOTES_VAULT is wrong." >&2; exit 1',
    ],
    ids=["taken for the host's", "a crash", "a switch", "no cure"],
)
def test_other_failures_that_name_a_variable_stay_failures(script, tmp_path):
    found = found_in(tmp_path, RUNS_IT, {"hook.sh": script})
    assert {result.status for result in found.values()} == {"fail"}
