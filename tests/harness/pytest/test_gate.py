"""Contracts as pytest items, and the nox session that runs them."""

import subprocess
import sys
from pathlib import Path

import pytest

from hookproof import check
from support import plugin_with, write_files

PROJECT = Path(__file__).parents[3]
EXITS = [({"Stop": ":"}, 0), ({"Stop": "exit 1"}, 1), ({"Stop": "no-such-tool"}, 127)]


def run(module, *arguments, cwd):
    return subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)], capture_output=True, text=True, cwd=cwd
    )


def test_items_have_the_verdicts_of_the_command_line(tmp_path):
    root = plugin_with(
        tmp_path / "plugin", {"Stop": "exit 1", "PostToolUse": {"type": "prompt", "prompt": "Is it done?"}}
    )
    write_files(tmp_path, {"test_other.py": "def test_other(): assert False"})
    ran = run("pytest", "--hookproof=plugin", "-v", cwd=tmp_path)

    outcomes = {"pass": "PASSED", "warn": "PASSED", "skip": "SKIPPED", "fail": "FAILED"}
    for result in check([root]).targets[0].results:
        assert f"plugin::{result.contract} {outcomes[result.status]}" in ran.stdout
    assert "WARN gate.untested" in ran.stdout and "test_other" not in ran.stdout


@pytest.mark.parametrize(("hooks", "code"), EXITS)
def test_exit_codes_survive_xdist(hooks, code, tmp_path):
    only = ["--hookproof-only=claude.exit.*", "--hookproof-only=claude.env.*"]
    ran = run("pytest", f"--hookproof={plugin_with(tmp_path, hooks)}", *only, "-n2", cwd=tmp_path)
    assert ran.returncode == code


@pytest.mark.parametrize(
    ("hooks", "options", "code"),
    [
        *((hooks, [], code) for hooks, code in EXITS),
        ({"Stop": {"type": "prompt", "prompt": "Is it done?"}}, ["--strict"], 1),
        ({"Stop": "exit 1"}, ["--only", "claude.load.*"], 0),
        ({"Stop": ":"}, ["absent"], 2),
        ({"Stop": ":"}, ["--no-such-option"], 2),
    ],
)
def test_exit_codes_survive_nox(hooks, options, code, tmp_path):
    plugin_with(tmp_path / "my plugin", hooks)
    nox = ["-f", PROJECT / "noxfile.py", "--no-venv", "-s", "contracts", "--", "my plugin", *options]
    ran = run("nox", *nox, cwd=tmp_path)
    assert ran.returncode == code, ran.stdout + ran.stderr


def test_an_unrelated_pytest_run_does_not_import_the_engine(tmp_path):
    write_files(
        tmp_path, {"test_a.py": "import sys\ndef test_a(): assert 'hookproof.engine' not in sys.modules"}
    )
    assert run("pytest", cwd=tmp_path).returncode == 0
