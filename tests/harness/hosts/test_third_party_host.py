"""A package adds a host on the public API. The made-up one is in third_party/, laid out as if installed."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from hookproof import UsageError
from hookproof_contracts import host_api
from support import hookproof, plugin_with, write_files

SITE = Path(__file__).with_name("third_party")
GUARD = """import json, sys
line = json.load(sys.stdin)["tool_input"]["line"]
if "rm -rf" in line:
    print("VETO", {reason})
"""


def with_lantern(*arguments, **env):
    return hookproof(*arguments, env={"PYTHONPATH": str(SITE), **env})


def guard(root, reason='"too risky"'):
    hooks = 'act: python3 "$LANTERN_PLUGIN/guard.py"\nask: echo SAY hello\n'
    return write_files(root, {"lantern.hooks": hooks, "guard.py": GUARD.format(reason=reason)})


def checked(root):
    done = with_lantern("check", root, "--format", "json")
    (target,) = json.loads(done.stdout)["targets"]
    assert (target["surface"], target["host"]) == ("lantern", "Lantern 1.0")
    return done.returncode, target["results"]


def fired(*arguments):
    return json.loads(with_lantern("fire", *arguments, "--format", "json").stdout)


def test_a_crash_fails_under_the_hosts_prefix_and_its_rerun_repeats_it(tmp_path):
    code, results = checked(guard(tmp_path, reason="undefined"))

    (crash,) = (result for result in results if result["contract"] == "lantern.exit.crash")
    assert (code, crash["status"], crash["file"], crash["line"]) == (1, "fail", "guard.py", 4)
    assert "act (shell)" in crash["message"]
    assert "NameError" in fired(*shlex.split(crash["rerun"])[2:])["handlers"][0]["stderr"]


def test_its_twin_passes_on_runs_that_reached_the_guard(tmp_path):
    code, results = checked(guard(tmp_path))

    passed = {result["contract"] for result in results if result["status"] == "pass"}
    assert code == 0
    assert {"lantern.exit.crash", "lantern.output.block-reason", "lantern.input.unknown-field"} <= passed
    assert not re.search("(?i)claude", json.dumps(results))


def test_fire_reads_the_hosts_own_answers_beside_a_plugin_for_another_host(tmp_path):
    root = plugin_with(guard(tmp_path), {"UserPromptSubmit": "echo from the other"})

    denied = fired(root, "act", "--set", "tool_input.line=rm -rf build")
    assert (denied["effect"], denied["model"]) == ("tool_denied", ["too risky"])
    assert fired(root, "ask")["model"] == ["hello"]
    assert fired(root, "UserPromptSubmit")["model"] == ["from the other"]


def test_help_and_errors_name_the_host(tmp_path):
    assert "Lantern: wake, ask, act." in " ".join(with_lantern("fire", "--help").stdout.split())
    assert "lantern.hooks (Lantern)" in with_lantern("check", tmp_path).stderr
    assert (
        "can only simulate Lantern" in with_lantern("fire", guard(tmp_path), "ask", "--host", "real").stderr
    )


def test_registering_imports_no_simulator():
    imported = with_lantern("check", "--help", PYTHONVERBOSE="1").stderr

    assert "import 'hookproof_contracts.host_api'" in imported
    assert "import 'hookproof.hosts.command_hooks.facts" not in imported


def test_every_public_name_is_there():
    assert [getattr(host_api, name).__name__ for name in host_api.__all__] == host_api.__all__


def test_facts_with_a_key_missing_name_it(tmp_path):
    folder = shutil.copytree(SITE / "lantern/facts", tmp_path / "facts")
    (folder / "events.toml").write_text("default_timeout = 1\n[events.wake]\n")

    with pytest.raises(UsageError, match="the key 'common_fields' is missing"):
        host_api.HostFacts(folder)


def test_an_authors_scenario_plays_on_it(tmp_path):
    scenarios = """scenarios:
      stops a removal:
        steps:
          - tool: shell
            with: {line: rm -rf build}
            expect: {outcome: denied, model: too risky}
      stops a listing:
        steps:
          - tool: shell
            with: {line: ls}
            expect: {outcome: denied}
    """
    _, results = checked(write_files(guard(tmp_path), {"guard.hookproof.yaml": scenarios}))

    played = {r["contract"]: r["status"] for r in results if r["contract"].startswith("scenario.")}
    assert played == {"scenario.guard.stops-a-removal": "pass", "scenario.guard.stops-a-listing": "fail"}
