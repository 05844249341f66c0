"""The composite action's shell steps, the pre-commit hook, and the docs' examples for CI."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness.report.reports import ASKS_FOR_PORTABLE
from hookproof.engine.waivers import WAIVERS
from hookproof_fixtures.broken import examples_of
from support import ISOLATIONS, needs_namespace, path_without, plugin_with, write_files

PROJECT = Path(__file__).parents[2]
ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
STEPS = {Path(step["run"].strip('"')).stem: step for step in ACTION["runs"]["steps"] if "run" in step}
AGENT = {"agents/a.md": "---\nname: a\ndescription: Use it: when: ever\n  x: [\n---\n"}


def blocks(language):
    pages = ("lookup/reports", "guides/waivers", "guides/monorepos", "guides/ci")
    text = "".join((PROJECT / f"docs/{page}.md").read_text() for page in pages)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_step(name, folder, path=os.environ["PATH"], **inputs):
    """As a runner would, in `folder/workspace`."""
    values = {
        f"inputs.{key}": inputs.get(key, spec.get("default", "")) for key, spec in ACTION["inputs"].items()
    }
    values["steps.python.outputs.python-path"] = sys.executable
    env = {key: values[value.strip("${ }")] for key, value in STEPS[name].get("env", {}).items()}
    files = {key: str(folder / key) for key in ("RUNNER_TEMP", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    (folder / "workspace").mkdir(exist_ok=True)
    return subprocess.run(
        [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]],
        env={**os.environ, **env, **files, "GITHUB_ACTION_PATH": str(PROJECT), "PATH": path},
        cwd=folder / "workspace",
        capture_output=True,
        text=True,
    )


@pytest.fixture
def installed(tmp_path):
    """In place of the step that needs a package index."""
    program = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m hookproof "$@"'
    return write_files(tmp_path, {"RUNNER_TEMP/hookproof/venv/bin/hookproof": program})


def test_inputs_reach_the_shell_only_as_variables_and_are_all_documented():
    assert all("${{" not in step["run"] for step in STEPS.values())
    passed = {value.strip("${ }") for step in STEPS.values() for value in step.get("env", {}).values()}
    page = (PROJECT / "docs/guides/ci.md").read_text().partition("## GitHub Actions")[2]
    assert all(f"inputs.{name}" in passed and f"`{name}`" in page for name in ACTION["inputs"])


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_the_check_step(isolation, installed):
    odd = "-it's $(touch ran) *"
    plugin_with(installed / "workspace" / odd, {}, AGENT)
    plugin_with(installed / "workspace/fine", {})
    ran = run_step(
        "check", installed, paths=f"{odd}\r\n\n  fine\n", only="claude.load.*", isolation=isolation
    )

    assert ran.returncode == 1 and ran.stdout.startswith(f"::error file={odd}/agents/a.md,line=")
    outputs = dict(line.split("=", 1) for line in (installed / "GITHUB_OUTPUT").read_text().splitlines())
    assert outputs.keys() == ACTION["outputs"].keys() and outputs["exit-code"] == "1"
    assert sorted(os.listdir(outputs["reports"])) == [
        f"report.{end}" for end in ("html", "json", "sarif", "xml")
    ]
    targets = json.loads(Path(outputs["reports"], "report.json").read_text())["targets"]
    assert [(target["path"], target["isolation"]) for target in targets] == [
        (odd, isolation),
        ("fine", isolation),
    ]
    assert "hookproof: FAIL" in (installed / "GITHUB_STEP_SUMMARY").read_text()
    assert not (installed / "workspace/ran").exists()


@pytest.mark.parametrize("command", ["uvx notes", "true"])
def test_the_prepare_step_installs_uv_only_for_a_plugin_that_needs_it(command, installed):
    plugin_with(installed / "workspace", {"Stop": command})
    write_files(
        installed, {"RUNNER_TEMP/hookproof/venv/bin/python": '#!/bin/sh\necho "$@" >pip-call; exit 1'}
    )
    ran = run_step("prepare", installed, path_without(installed / "bin")["PATH"])

    assert ran.returncode == 0 and ("NOT FETCHED" in ran.stdout) == (command != "true")
    assert (installed / "RUNNER_TEMP/hookproof/pip-call").exists() == (command != "true")


@pytest.mark.parametrize(("strict", "code"), [("false", 0), ("true", 1), ("yes please", 2)])
def test_the_strict_input(strict, code, installed):
    plugin_with(installed / "workspace", {"Stop": {"type": "command", "command": ":", "colour": "red"}})
    assert (
        run_step("check", installed, only="claude.load.*", isolation="portable", strict=strict).returncode
        == code
    )
    assert re.fullmatch(rf"reports=.+\nexit-code={code}\n", (installed / "GITHUB_OUTPUT").read_text())


@needs_namespace
def test_the_default_confines_whatever_the_workspace_says(installed):
    plugin_with(installed / "workspace", {"Stop": ":"}, ASKS_FOR_PORTABLE)
    ran = run_step("check", installed)
    [report] = installed.glob("RUNNER_TEMP/hookproof-reports.*/report.json")

    assert (ran.returncode, json.loads(report.read_text())["targets"][0]["isolation"]) == (0, "namespace")
    assert not (installed / "workspace/escaped").exists()
    assert "inputs.isolation == ''" in STEPS["sandbox"]["if"]


@pytest.mark.parametrize(
    ("bwrap", "is_restricted", "expected"),
    [
        (None, 1, ["apt-get", "apt-get", "apparmor_parser"]),
        (1, 1, ["apparmor_parser"]),
        (0, 1, []),
        (1, 0, []),
    ],
)
def test_the_sandbox_step_changes_only_what_it_must(bwrap, is_restricted, expected, tmp_path):
    """Every program that could change this machine is a stand-in."""
    programs = {
        "id": "echo 1000",
        "sysctl": f"echo {is_restricted}",
        "apt-get": "exit 1",
        "failing": "exit 1",
        "sudo": 'echo "$2" >>calls; case $* in *wrap) cp bin/failing bin/bwrap ;; *pars*) cat >profile; esac',
        **({} if bwrap is None else {"bwrap": f"exit {bwrap}"}),
    }
    folder = write_files(
        tmp_path / "workspace/bin", {name: f"#!/bin/sh\n{code}" for name, code in programs.items()}
    )
    for name in ("bash", "cat", "cp", "readlink"):
        (folder / name).symlink_to(shutil.which(name))
    write_files(folder.parent, {"calls": "", "profile": ""})

    assert run_step("sandbox", tmp_path, str(folder)).returncode == 0
    assert (folder.parent / "calls").read_text().split() == expected
    assert (
        f'"{folder}/bwrap" flags=(unconfined) {{\n  userns,' in (folder.parent / "profile").read_text()
    ) == bool(expected)


@needs_namespace
@pytest.mark.installs
def test_the_action_from_nothing(tmp_path):
    shutil.copytree(PROJECT / "benchmarks/opencode-plugin", tmp_path / "workspace")
    without_bun = os.pathsep.join(folder for folder in os.get_exec_path() if not Path(folder, "bun").exists())
    for name in ("install", "prepare", "check"):
        ran = run_step(name, tmp_path, without_bun)
        assert ran.returncode == 0, ran.stdout + ran.stderr
    assert ran.stdout.startswith("PASS")


def test_the_pre_commit_hook(cli, git, tmp_path):
    [hook] = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    [used] = yaml.safe_load(blocks("yaml")[1])["repos"][0]["hooks"]
    program, *arguments = (*hook["entry"].split(), *used["args"], "--only=claude.load.*")
    plugin_with(tmp_path / "a", {})
    git("init"), git("add", "."), git("commit", "-m", "Start")

    assert (program, used["id"], hook["pass_filenames"], cli(*arguments)[0]) == (
        "hookproof",
        hook["id"],
        False,
        0,
    )
    write_files(tmp_path / "a", AGENT)
    assert cli(*arguments)[0] == 1


def test_the_workflow_in_the_docs_fits_the_action():
    _, gate, upload = yaml.safe_load(blocks("yaml")[0])["jobs"]["contracts"]["steps"]
    assert gate["with"].keys() <= ACTION["inputs"].keys()
    assert (
        upload["with"]["path"].strip("${ }").removeprefix(f"steps.{gate['id']}.outputs.") in ACTION["outputs"]
    )


def test_the_commands_and_files_in_the_docs(cli, git, tmp_path):
    waivers, config = blocks("toml")
    plugin_with(tmp_path / "plugins/guard", {})
    plugin_with(tmp_path / "broken-on-purpose", {}, AGENT)
    examples_of("claude.input.unknown-field")[0].write(tmp_path, fixed=False).rename(
        tmp_path / "plugins/notes"
    )
    (
        git("init", cwd=write_files(tmp_path, {"hookproof.toml": config})),
        git("add", "."),
        git("commit", "-m", "Start"),
    )

    for line in "".join(blocks("sh")).splitlines():
        assert cli(*shlex.split(line)[1:])[0] == 0, line
    assert (tmp_path / "plugins/notes" / WAIVERS).read_text().endswith(waivers)
    assert sorted(os.listdir(tmp_path / "out")) == ["junit.xml", "report.html"]
