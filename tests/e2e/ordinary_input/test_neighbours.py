"""A target that cannot be checked is that target's result, and never a pass."""

import json
import subprocess
import sys
from dataclasses import replace

import jsonschema
import pytest

from hookproof import UsageError, check
from hookproof.engine.registry import installed_suites
from hookproof.report.json import render_json
from hookproof.sandbox import files
from hookproof_fixtures import ROOT
from support import hookproof, outside_pytest, plugin_with, write_files

QUICK = ["claude.load.*", "claude.exit.crash", "opencode.load.*", "scenario.*"]
ONLY = [word for glob in QUICK for word in ("--only", glob)]
PLUGIN = {".claude-plugin/plugin.json": '{"name": "bad"}'}
UNBUILT = {"package.json": '{"main": "dist/index.js", "dependencies": {"@opencode-ai/plugin": "1"}}'}
WAIVER = 'format = 1\n\n[[waiver]]\ncontract = "{}"\nfile = "gone.sh"\ncode = "gone"\nreason = "Later."\n'
MISTAKES = {
    "hookproof.toml": {**PLUGIN, "hookproof.toml": "hook_limit = ", "scripts/a.sh": ""},
    "hookproof-waivers.toml": {**PLUGIN, "hookproof-waivers.toml": "format = 9"},
    "bad pattern": {"hookproof.toml": 'exclude = ["!"]', "below/a.txt": ""},
    "a.hookproof.yaml": {**PLUGIN, "a.hookproof.yaml": "steps: ["},
}


@pytest.fixture
def top(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plugin_with(tmp_path / "good", {"PreToolUse": "cat >/dev/null"})
    return tmp_path


def assert_only_the_bad_one_is_blocked(report, cause):
    document = json.loads(render_json(report))
    jsonschema.validate(document, json.loads((ROOT / "schemas/report.json").read_text()))
    results = [(t["path"], result) for t in document["targets"] for result in t["results"]]
    blocked = [(path, result["message"]) for path, result in results if result["status"] == "blocked"]
    assert document["verdict"] == "blocked"
    assert blocked and all(path.startswith("bad") and cause in message for path, message in blocked)
    assert len({path for path, _ in blocked}) == 1
    assert ("good", "claude.exit.crash", "pass") in [(p, r["contract"], r["status"]) for p, r in results]


@pytest.mark.parametrize("paths", [[], ["bad", "good"]], ids=["found", "named"])
@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistake_blocks_only_its_own_target(cause, paths, top):
    write_files(top / "bad", MISTAKES[cause])

    report = check(paths, only=QUICK[:3])

    assert report.exit_code == 127
    assert_only_the_bad_one_is_blocked(report, cause)


@pytest.mark.parametrize("cause", MISTAKES)
def test_alone_it_is_bad_usage(cause, top):
    with pytest.raises(UsageError, match=cause):
        check([write_files(top / "bad", MISTAKES[cause])])


@pytest.mark.parametrize("paths", [["bad"], ["bad", "good"]])
def test_an_unbuilt_package_is_blocked(paths, top):
    write_files(top / "bad", UNBUILT)

    report = check(paths, only=QUICK[:3])

    assert report.exit_code == 127 and "dist/index.js" in report.targets[0].results[0].message


def test_the_exit_code_is_2_if_all_are_refused_and_1_if_another_fails(top):
    write_files(top / "a", MISTAKES["hookproof.toml"])
    write_files(top / "b", MISTAKES["hookproof.toml"])
    plugin_with(top / "c", {"Stop": "exit 1"})

    assert check(["a", "b"]).exit_code == 2
    assert check(["a", "c"], only=QUICK[:3]).exit_code == 1


def test_a_plugin_over_the_size_limit(top, monkeypatch):
    write_files(top / "bad", {**PLUGIN, "large": "x" * 2000})
    monkeypatch.setattr(files, "MOST_BYTES", 1000)

    assert_only_the_bad_one_is_blocked(check(only=QUICK[:3]), "holds more than")


def test_a_bad_scenario_file_does_not_cost_the_scenarios_of_others(top):
    steps = "plugin: ../good\nscenarios:\n  quiet:\n    - {tool: Write, expect: allowed}\n"
    write_files(top, {"tests/a.hookproof.yaml": "steps: [", "tests/b.hookproof.yaml": steps})

    report = check(only=["scenario.*"])

    assert sorted((t.path, r.status) for t in report.targets for r in t.results) == [
        ("good", "pass"),
        ("tests/a.hookproof.yaml", "blocked"),
    ]


@pytest.mark.parametrize("where", ["discover", "applies", "study", "judge", "prepare"])
def test_a_bug_of_ours_is_exit_3_and_no_failure(where, top, monkeypatch):
    write_files(top / "bad", PLUGIN)
    suite = next(suite for suite in installed_suites() if suite.name == "claude-code")

    def faulty(function):
        def call(about, *more):
            if str(getattr(getattr(about, "plugin", None), "target", about)).count("bad'") or (
                isinstance(about, str) and about.endswith("bad")
            ):
                raise KeyError("ours")
            return function(about, *more) if function else None

        return call

    if where in ("judge", "prepare"):
        faulty_ones = [replace(c, **{where: faulty(getattr(c, where))}) for c in suite.load()]
        monkeypatch.setattr(suite, "contracts", faulty_ones)
    else:
        monkeypatch.setattr(suite, where, faulty(getattr(suite, where)))

    report = check(only=QUICK[:3])

    assert report.exit_code == 3 and not report.counts["fail"]
    assert_only_the_bad_one_is_blocked(report, "a bug in hookproof (KeyError: 'ours')")


def test_waive_serves_the_others_and_keeps_the_waivers_of_what_was_not_checked(top):
    plugin_with(top / "failing", {"Stop": "exit 1"})
    # A second target in the same folder would otherwise find that waiver stale.
    waivers = {"hookproof-waivers.toml": WAIVER.format("scenario.gone")}
    write_files(top / "bad", {**PLUGIN, **waivers, "a.hookproof.yaml": "steps: ["})
    write_files(top / "unbuilt", {**UNBUILT, "hookproof-waivers.toml": WAIVER.format("opencode.load.export")})

    done = hookproof("waive", "--reason", "Later.", *ONLY, "--only", "waiver.stale")

    assert done.returncode == 127 and "unbuilt\nBLOCKED" in done.stdout
    assert "claude.exit.crash" in (top / "failing/hookproof-waivers.toml").read_text()
    assert all(
        "gone.sh" in (top / name / "hookproof-waivers.toml").read_text() for name in ("bad", "unbuilt")
    )


@pytest.mark.parametrize(("path", "code"), [(".", 127), ("bad", 2)])
@pytest.mark.parametrize("cause", ["hookproof-waivers.toml", "a.hookproof.yaml"])
def test_under_pytest(cause, path, code, top):
    write_files(top / "bad", MISTAKES[cause])
    only = [f"--hookproof-only={glob}" for glob in QUICK[:3]]
    argv = [sys.executable, "-m", "pytest", "-rp", "-p", "no:cacheprovider", f"--hookproof={path}", *only]

    done = subprocess.run(argv, capture_output=True, text=True, env=outside_pytest())

    assert done.returncode == code and cause in done.stdout + done.stderr
    assert ("PASSED good::claude.exit.crash" in done.stdout) == (path == ".")
