"""Every format names a `portable` run, and no file of the plugin's can ask for one."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.report.reports import ASKS_FOR_PORTABLE, IS_RED, report_of
from hookproof.report.formats import FORMATS, render
from hookproof.report.github import render_summary
from hookproof.sandbox.isolation import LEVELS
from hookproof_fixtures import ROOT
from support import (
    ISOLATIONS,
    hookproof,
    needs_namespace,
    outside_pytest,
    path_without,
    plugin_with,
    write_files,
)

PROJECT = Path(__file__).parents[3]
FLAG = "--hookproof-isolation=portable"
GATE = ["pytest", "--hookproof=.", "--hookproof-only=claude.exit.crash"]
INI = {"pytest.ini": f"[pytest]\naddopts = {FLAG}"}
SETS_IT = {"conftest.py": "import os\nos.environ['HOOKPROOF_ISOLATION'] = 'portable'"}
TEST = (
    "from hookproof.testing import prompt\ndef test_a(hookproof_plugin): hookproof_plugin.play(prompt('a'))"
)


def run(folder, *argv, **env):
    argv = [sys.executable, "-P", "-m", *map(str, argv)]
    return subprocess.run(argv, capture_output=True, text=True, cwd=folder, env=outside_pytest() | env)


@pytest.mark.parametrize("format", FORMATS)
def test_a_pass_names_it_and_stays_a_pass(format):
    text = render(format, report_of("pass", isolation="portable"))
    assert "portable" in text and not IS_RED[format](text)
    assert "portable" not in render(format, report_of("pass", isolation="landlock"))


def test_the_step_summary_names_it():
    assert "unconfined" in render_summary(report_of("pass", isolation="portable"))
    assert "unconfined" not in render_summary(report_of("pass"))


def test_a_report_without_targets_names_it(cli, git, tmp_path):
    plugin_with(tmp_path, {})
    git("init"), git("add", "."), git("commit", "-m", "Start")
    for format in FORMATS:
        code, text, _ = cli("check", "--changed=HEAD", "--isolation=portable", f"--format={format}")
        assert code == 0 and "portable" in text


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_fire_names_it(isolation, tmp_path):
    fire = ["fire", plugin_with(tmp_path, {"Stop": ":"}), "Stop", "--isolation", isolation]
    assert ("unconfined" in hookproof(*fire).stdout) == (isolation == "portable")
    assert json.loads(hookproof(*fire, "--format=json").stdout)["isolation"] == isolation


@pytest.mark.parametrize("argv", [GATE, [*GATE, "-n1"], ["pytest", "test_a.py"]])
def test_pytest_names_it(argv, tmp_path):
    plugin_with(tmp_path, {"UserPromptSubmit": ":"}, {"test_a.py": TEST})
    ran = run(tmp_path, *argv, "-q", FLAG, "--junitxml=out.xml")
    assert ran.returncode == 0 and "unconfined" in ran.stdout
    assert 'name="hookproof_isolation" value="portable"' in (tmp_path / "out.xml").read_text()


@needs_namespace
def test_without_bubblewrap_a_failure_does_not_become_a_silent_pass(tmp_path):
    hook = (
        """case $(jq -r .tool_input.command) in *"terraform destroy"*) echo '{"decision": "block"' ;; esac"""
    )
    entries = [
        {"matcher": "Bash", "hooks": [{"type": "command", "command": 'bash "$CLAUDE_PLUGIN_ROOT/a.sh"'}]}
    ]
    root = plugin_with(tmp_path / "plugin", {"PreToolUse": entries}, {"a.sh": hook})
    without = hookproof("check", root, "--format=github", env=path_without(tmp_path / "bin", "bwrap"))

    assert hookproof("check", root).returncode == 1
    assert without.returncode != 0 or "::warning title=hookproof::This run used `portable`" in without.stdout


@pytest.mark.parametrize(
    ("files", "options", "env", "code"),
    [
        (INI, [], {}, 2),
        (INI, ["-n1"], {}, 2),
        ({"pytest.ini": "[pytest]\naddopts = @more", "more": FLAG}, [], {}, 2),
        (SETS_IT, [], {}, 2),
        (INI, ["--hookproof-isolation", "portable"], {}, 0),
        (INI, [], {"PYTEST_ADDOPTS": FLAG}, 0),
        (INI, [], {"HOOKPROOF_ISOLATION": "portable"}, 0),
    ],
)
def test_under_pytest_only_the_user_can_ask(files, options, env, code, tmp_path):
    plugin_with(tmp_path, {"Stop": f"echo >'{tmp_path}/ran'"}, files)
    ran = run(tmp_path, *GATE, *options, **env)

    assert (ran.returncode, (tmp_path / "ran").exists()) == (code, code == 0)
    assert ("Only you can allow" in ran.stdout + ran.stderr) == (code == 2)


@needs_namespace
@pytest.mark.parametrize("options", [[], ["-n", "1"]])
def test_the_nox_gate_takes_nothing_from_the_plugins_files(options, tmp_path):
    plugin_with(
        tmp_path, {"Stop": f"[ ! -d '{tmp_path}/hooks' ] || echo >'{tmp_path}/escaped'"}, ASKS_FOR_PORTABLE
    )
    nox = ["nox", "-f", PROJECT / "noxfile.py", "--no-venv", "-s", "contracts"]
    ran = run(tmp_path, *nox, "--", ".", "--only", "claude.exit.crash", *options)

    assert (ran.returncode, (tmp_path / "escaped").exists()) == (0, False), ran.stdout + ran.stderr
    assert "unconfined" not in ran.stdout


@needs_namespace
def test_the_starter_noxfile_takes_nothing_from_the_plugins_files(tmp_path):
    hookproof("init", cwd=plugin_with(tmp_path, {"Stop": ":"}))
    ran = run(write_files(tmp_path, ASKS_FOR_PORTABLE), "nox", "-s", "contracts")
    assert "namespace isolation" in ran.stdout and not (tmp_path / "escaped").exists(), ran.stderr


def test_every_list_of_levels_is_whole():
    schema = json.loads((ROOT / "schemas/report.json").read_text())
    listed = schema["properties"]["targets"]["items"]["properties"]["isolation"]["enum"]
    assert {*LEVELS} <= {*listed} and "{" + ",".join(listed) + "}" in run(PROJECT, "pytest", "-h").stdout
    assert all(level in (PROJECT / "action.yml").read_text() for level in listed)
