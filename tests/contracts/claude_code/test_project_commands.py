"""A command of a project's settings that does not reach its script gives one result, with the right blame."""

import json

import pytest

from hookproof import check
from support import needs_namespace, problems, write_files

pytestmark = needs_namespace
MOVES = 'cd "$(jq -r .cwd)" && date >>"$HOME/log"\n'


def found_for(root, command, files):
    hooks = {"PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": command}]}]}
    report = check([write_files(root, {".claude/settings.json": json.dumps({"hooks": hooks}), **files})])
    return [(result.contract, result.status) for result in problems(report)]


@pytest.mark.parametrize(
    ("command", "contract"),
    [
        ("bash .claude/log.sh", "claude.launch.relative-path"),
        ("bash $CLAUDE_PROJECT_DIR/.claude/log.sh", "claude.launch.unquoted-path"),
    ],
)
def test_a_wrong_path_is_one_failure(command, contract, tmp_path):
    assert found_for(tmp_path, command, {".claude/log.sh": MOVES}) == [(contract, "fail")]


@pytest.mark.parametrize(("declared", "status"), [("notes-kit", "blocked"), ("other-kit", "fail")])
def test_a_script_of_a_package_that_is_not_installed(declared, status, tmp_path):
    package = {"package.json": json.dumps({"dependencies": {declared: "1.0.0"}})}
    found = found_for(tmp_path, "python3 node_modules/notes-kit/hook.py", package)
    assert {status for _, status in found} == {status}
