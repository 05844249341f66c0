"""A release goes only if every part ran and passed, and the report is written whatever happens."""

import hashlib
import json
import subprocess
import sys

import pytest
from chores.release import __main__ as release
from chores.release import parts, versions
from chores.release.verdict import Part, part_of_tests

from support import write_files

SKIPPED = '<skipped type="pytest.skip" message="no host"/>'


@pytest.mark.parametrize(
    ("cases", "code", "status"),
    [
        (["", '<skipped type="pytest.xfail"/>'], 0, "pass"),
        (["", SKIPPED], 0, "blocked"),
        ([""], 127, "blocked"),
        ([], 5, "blocked"),
        (None, 1, "blocked"),
        ([SKIPPED, "<failure/>"], 1, "fail"),
        (["<error/>"], 127, "fail"),
        (["", SKIPPED], 3, "fail"),
    ],
)
def test_what_a_run_of_tests_comes_to(cases, code, status, tmp_path):
    if cases is not None:
        write_files(
            tmp_path, {"a.xml": f"<a>{''.join(f'<testcase>{case}</testcase>' for case in cases)}</a>"}
        )
    assert part_of_tests("hosts", code, tmp_path / "a.xml").status == status


def test_a_test_that_pytest_skips_blocks(tmp_path):
    write_files(tmp_path, {"test_a.py": "import pytest\ndef test_a(): pytest.skip('no host')"})
    argv = ["env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-m", "pytest"]
    assert parts.tests("hosts", argv, tmp_path, tmp_path) == Part(
        "hosts", "blocked", "1 of 1 tests were skipped: no host"
    )


@pytest.mark.parametrize(
    ("code", "has_report", "status"),
    [
        (0, True, "pass"),
        (1, True, "fail"),
        (127, True, "blocked"),
        (127, False, "blocked"),
        (0, False, "fail"),
    ],
)
def test_what_a_gate_comes_to(code, has_report, status):
    report = json.dumps({"targets": [{"results": [{"status": "pass"}]}]}) * has_report
    assert parts.part_of_gate("wheel", code, report, "").status == status


@pytest.fixture
def released(monkeypatch, tmp_path):
    def released(*options, host_version=None, **statuses):
        def part(name, *_):
            if isinstance(status := statuses.get(name, "pass"), BaseException):
                raise status
            return Part(name, status, "")

        def build(_, folder):
            write_files(folder, {} if "build" in statuses else {"a.whl": "wheel", "a.tar.gz": "sdist"})
            return part("build")

        for name, stand_in in {"build": build, "install_and_check": part, "tests": part}.items():
            monkeypatch.setattr(parts, name, stand_in)
        monkeypatch.setattr(versions, "_found", lambda host: host_version or host.version)
        return release.main(["--output", str(tmp_path), *options])

    return released


def report_in(folder):
    return json.loads((folder / "release.json").read_text())


@pytest.mark.parametrize(
    ("statuses", "code", "verdict"),
    [
        ({"hosts": "blocked"}, 127, "blocked"),
        ({"build": "blocked"}, 127, "blocked"),
        ({"wheel": "blocked", "hosts": "fail"}, 1, "fail"),
    ],
)
def test_a_blocked_part_blocks_and_a_failure_outranks_it(statuses, code, verdict, released, tmp_path):
    assert (released(**statuses), report_in(tmp_path)["verdict"]) == (code, verdict)


def test_the_report_has_versions_and_hashes(released, tmp_path):
    assert released() == 0
    report = report_in(tmp_path)
    assert [part["name"] for part in report["parts"]] == ["build", "wheel", "sdist", "installs", "hosts"]
    assert report["sha256"]["a.whl"] == hashlib.sha256((tmp_path / "a.whl").read_bytes()).hexdigest()
    assert {"commit", "dirty", "python", "dependencies", "hosts", "bun", "bubblewrap"} < set(
        report["versions"]
    )


def test_a_rehearsal_or_a_run_that_is_cut_short_is_no_release(released, tmp_path):
    assert released("--hosts=-k one") == released(host_version="1.0.0") == 127
    with pytest.raises(KeyboardInterrupt):
        released(hosts=KeyboardInterrupt())
    assert report_in(tmp_path)["verdict"] == "fail"


@pytest.mark.parametrize(
    ("argv", "removed"),
    [
        (["--hots=x"], "dist"),
        (["--output"], "dist"),
        (["--output", "out", "--hosts"], "out"),
        (["--ouput", "out"], "out"),
        (["--ouput=out"], "out"),
        (["--output=new", "--nonsense"], None),
        (["--help"], None),
    ],
)
def test_a_mistyped_flag_leaves_no_earlier_pass(argv, removed, tmp_path, monkeypatch):
    write_files(tmp_path, {f"{folder}/release.json": '{"verdict": "pass"}' for folder in ("dist", "out")})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("chores.release.old_report.OUTPUT", tmp_path / "dist")
    with pytest.raises(SystemExit):
        release.main(argv)
    assert {file.parent.name for file in tmp_path.glob("*/release.json")} == {"dist", "out"} - {removed}


def test_a_change_to_the_tree_is_reported(tmp_path):
    write_files(tmp_path, {"pyproject.toml": '[project]\nversion = "1"'})
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert versions.source_of(tmp_path) == {"hookproof": "1", "commit": None, "dirty": True}
