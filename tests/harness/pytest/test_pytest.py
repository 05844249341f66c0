"""Scenarios and fixtures under pytest, with the verdicts of the command line."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import requests

from harness.scenarios.scripted import GUARD, KEEPS_ENV_SAFE, hook_plugin
from hookproof import UsageError
from hookproof.testing import Plugin, PluginBroke, World, event, prompt, tool
from support import hookproof, outside_pytest, path_without, write_files

MIXED = KEEPS_ENV_SAFE + "  wrong: [{tool: Write, with: {file_path: a.env}, expect: allowed}]\n"
OWN_TEST = """\
from hookproof.testing import tool

def test_own(hookproof_plugin):
    assert hookproof_plugin.play(tool("Write", file_path=".env")).denied
"""


def run_pytest(root, *arguments, env=None):
    argv = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(
        argv, cwd=root, capture_output=True, text=True, env={**outside_pytest(), **(env or {})}
    )


def guard_with(root, files):
    return write_files(hook_plugin(root, "PreToolUse", GUARD, matcher="Write"), files)


def test_scenario_files_are_ordinary_items(tmp_path):
    root = guard_with(tmp_path, {"tests/a.hookproof.yaml": MIXED, "tests/test_own.py": OWN_TEST})
    ran = run_pytest(root, "-n2", "--junitxml=out.xml")

    cases = ElementTree.parse(root / "out.xml").iter("testcase")
    failed = {case.get("name"): case.find("failure") is not None for case in cases}
    results = json.loads(hookproof("check", root, "--only=scenario.*", "--format=json").stdout)["targets"][0][
        "results"
    ]
    assert failed == {
        "test_own": False,
        **{result["contract"]: result["status"] == "fail" for result in results},
    }
    assert (ran.returncode, "Expected `allowed`, but the outcome is `denied`" in ran.stdout) == (1, True)
    assert "1 failed" in (again := run_pytest(root, "--lf").stdout) and "passed" not in again
    assert "1 passed, 2 deselected" in run_pytest(root, "-k", "env-safe").stdout


def test_the_gate_runs_each_scenario_once_and_can_rerun_the_failures(tmp_path):
    root = guard_with(tmp_path, {"tests/a.hookproof.yaml": MIXED})
    gate = ("--hookproof=.", "--hookproof-only=scenario.*", "--hookproof-only=claude.load.manifest")

    assert "1 failed, 2 passed" in run_pytest(root, *gate, "tests").stdout
    assert "1 failed, 2 passed" in run_pytest(root, *gate).stdout
    assert "1 failed" in (again := run_pytest(root, *gate, "--lf").stdout) and "passed" not in again


@pytest.mark.parametrize("files", [{"a.hookproof.yaml": KEEPS_ENV_SAFE}, {"test_own.py": OWN_TEST}])
def test_a_missing_tool_exits_127(tmp_path, files):
    ran = run_pytest(guard_with(tmp_path / "p", files), env=path_without(tmp_path / "bin", "jq"))

    assert (ran.returncode, "BLOCKED" in ran.stdout) == (127, True)


def test_a_mistake_in_a_file_exits_2_with_its_line(tmp_path):
    ran = run_pytest(
        guard_with(tmp_path, {"a.hookproof.yaml": KEEPS_ENV_SAFE.replace("with", "wiht")}), "-n2"
    )

    assert (ran.returncode, "a.hookproof.yaml:4: unknown key `wiht`" in ran.stdout) == (2, True)


def test_syrupy_does_not_delete_a_scenarios_snapshot_as_unused(tmp_path):
    files = {
        "test_own.py": "def test_own(snapshot):\n    assert 1 == snapshot\n",
        "a.hookproof.yaml": (
            "scenarios:\n  it: [{tool: Write, with: {file_path: .env}, expect: {snapshot: why}}]"
        ),
    }
    root = guard_with(tmp_path, files)

    assert run_pytest(root, "--snapshot-update").returncode == 0
    assert "holds secrets" in (root / "a.snapshots/why.txt").read_text()
    assert run_pytest(root).returncode == 0


def test_an_unrelated_run_imports_only_the_plugin(tmp_path):
    code = (
        "import sys\ndef test_it():\n    print(sorted(name for name in sys.modules if 'hookproof' in name))"
    )
    ran = run_pytest(write_files(tmp_path, {"test_it.py": code}), "-s")

    assert "['hookproof_pytest', 'hookproof_pytest.plugin']" in ran.stdout
    assert "[]" in run_pytest(tmp_path, "-s", "-p", "no:hookproof").stdout


def test_python_is_held_to_the_same_rules(tmp_path):
    guard = Plugin(hook_plugin(tmp_path / "a", "PreToolUse", GUARD, matcher="Write"))
    broken = Plugin(hook_plugin(tmp_path / "b", "PreToolUse", "exit 1"))

    assert guard.play(tool("Read"), tool("Write")).steps[0].allowed
    assert guard.play(tool("Read").may_be_ignored()).outcome == "ignored"
    with pytest.raises(PluginBroke, match="No step reached the plugin"):
        guard.play(prompt("Hello"))
    with pytest.raises(PluginBroke, match="failed with exit 1"):
        broken.play(tool("Write"))
    assert broken.play(tool("Write").may_crash()).outcome == "crashes"
    with pytest.raises(UsageError, match="did you mean `last_assistant_message`"):
        guard.play(event("Stop", {"last_asistant_message": "a"}))
    with pytest.raises(UsageError, match="no service was up"):
        assert not guard.play(tool("Write")).requests
    with pytest.raises(UsageError, match="no program was faked or watched"):
        assert not guard.play(tool("Write")).spawns


def test_the_world_of_a_file_mounts_in_process(tmp_path):
    text = """
        world:
          routes: {"GET https://a.example.invalid/n": [500, {json: {n: 1}}], /slow: {stall: true}}
          binaries: {gh: [{args: [auth], exit: 4}, {args: [pr], stdout: open}]}
        scenarios: {it: [{wait: 1s}]}
    """
    world = World().load(write_files(tmp_path, {"a.hookproof.yaml": text}) / "a.hookproof.yaml")

    with world.in_process() as traffic:
        replies = [requests.get("https://a.example.invalid/n") for _ in range(3)]
        with pytest.raises(requests.Timeout):
            requests.post("http://localhost:1/slow", json={"a": 1})
        runs = [
            subprocess.run(["gh", word], input=b"in", capture_output=True) for word in ("auth", "pr", "pr")
        ]
        assert subprocess.check_output("gh pr view | tr a-z A-Z", shell=True) == b"OPEN"
        assert subprocess.check_output(["echo", "real"]) == b"real\n"

    assert [(reply.status_code, reply.json()) for reply in replies] == [
        (500, {}),
        (200, {"n": 1}),
        (200, {"n": 1}),
    ]
    assert [(run.returncode, run.stdout) for run in runs] == [(4, b""), (0, b"open"), (0, b"open")]
    assert (traffic.requests[-1].json, traffic.spawns[1].argv, traffic.spawns[1].stdin) == (
        {"a": 1},
        ("gh", "pr"),
        "in",
    )
    with pytest.raises(AssertionError, match="The nearest is `/slow`"), world.in_process():
        requests.get("http://localhost:1/slower")
    with pytest.raises(AssertionError, match="`gh repo` was run"), world.in_process():
        subprocess.run(["gh", "repo"], capture_output=True)


def test_syrupy_leaves_a_cortex_plugins_snapshots_alone(tmp_path):
    ours = "__snapshots__/cortex-memory/nudge.txt"
    write_files(tmp_path, {ours: "Save.\n", "test_own.py": "def test_one(snapshot): assert snapshot == 1"})
    for options in (["--snapshot-update"], []):
        argv = [sys.executable, "-m", "pytest", "-q", *options]
        assert subprocess.run(argv, cwd=tmp_path, env=outside_pytest()).returncode == 0
    assert (tmp_path / ours).read_text() == "Save.\n"
