"""The examples in the docs run, as they are written."""

import hookproof.testing
from harness.scenarios.manual import DOCS, blocks, follow, follow_the_tutorial, run
from harness.scenarios.samples import OPENCODE, SERVER
from harness.scenarios.scripted import GUARD, judged
from support import needs_bun, needs_namespace, plugin_with, write_files

REPORTS = """\
stamp=$CLAUDE_PLUGIN_DATA/last-report
[ -z "$(find "$stamp" -mmin -60 2>/dev/null)" ] || exit 0
touch "$stamp"
note=$(jq -n --arg title "$(gh pr view)" '{$title}')
curl -s -m 20 -H "Authorization: Bearer $TEAM_TOKEN" -d "$note" https://team.example.com/notes |
  jq -r '"Filed as note \\(.id)"'
"""


def documented_plugin(root):
    hooks = {"PreToolUse": "guard.sh", "UserPromptSubmit": "report.sh"}
    commands = {event: f'bash "${{CLAUDE_PLUGIN_ROOT}}/{name}"' for event, name in hooks.items()}
    return plugin_with(root, commands, {"guard.sh": GUARD, "report.sh": REPORTS})


def test_the_tutorial(tmp_path):
    follow_the_tutorial(tmp_path)


@needs_namespace
def test_the_guide_for_a_cortex_plugin(tmp_path):
    assert follow("guides/cortex-plugin.md", tmp_path) == 12
    assert "name the ticket" in (tmp_path / "__snapshots__/cortex-memory/session-start.txt").read_text()
    assert "/api/observations" in (tmp_path / "tests/server.yaml").read_text()


@needs_bun
def test_the_scenario_files(tmp_path):
    root = write_files(documented_plugin(tmp_path), {"plugin.ts": OPENCODE, "server.py": SERVER})
    found = [judged(root, text).values() for _, _, text in blocks("guides/writing-scenarios.md", "yaml")]

    assert [result.status for results in found for [result] in results] == ["pass"] * 7, found


def test_the_python_tests(tmp_path):
    (_, _, code), (_, _, table), _ = blocks("guides/pytest.md", "python")
    root = write_files(documented_plugin(tmp_path), {"tests/test_own.py": code, "tests/test_rows.py": table})

    assert "1 snapshot generated" in run("pytest -q --snapshot-update -k once", root).stdout
    assert "4 passed" in run("pytest -q", root).stdout
    assert "Filed as note 7" in (root / "tests/__snapshots__/test_own.ambr").read_text()


def test_the_python_test_of_a_hook_in_process(tmp_path):
    *_, (_, _, code) = blocks("guides/pytest.md", "python")
    hook = "import json, sys, rules\nsys.exit(2 * rules.is_secret(json.load(sys.stdin)['tool_input']))"
    files = {
        "hooks/guard.py": hook,
        "hooks/rules.py": "is_secret = lambda _: False",
        "tests/test_own.py": code,
    }
    root = plugin_with(tmp_path, {"PreToolUse": 'python3 "$CLAUDE_PLUGIN_ROOT/hooks/guard.py"'}, files)

    assert "1 passed" in run("pytest -q -o pythonpath=hooks", root).stdout


def test_every_public_name_is_listed():
    page = (DOCS / "guides/pytest.md").read_text()

    assert [name for name in hookproof.testing.__all__ if f"`{name}" not in page] == []
