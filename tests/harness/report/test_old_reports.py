"""An earlier run's report never stays green, and a mistake costs no other file."""

import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import psutil
import pytest

from harness.report.reports import IS_RED, report_of
from hookproof import Report
from hookproof.cli import check
from hookproof.cli.named_reports import SWITCHES
from hookproof.cli.options import Subcommand
from hookproof.model.errors import Exit
from hookproof.report.formats import FORMATS, render
from hookproof.report.old_reports import format_of
from support import outside_pytest, plugin_with, wait_until, write_files

NOX = ["nox", "-f", Path(__file__).parents[3] / "noxfile.py", "-s"]
GATE = [*NOX, "contracts", "--no-venv", "--"]
GREEN = {format: render(format, report_of("pass")) for format in FORMATS}
MISTAKES = [
    "check --report {0}=old --report htm=new",
    "check --report {0}=old --report json=./old",
    "check --report={0}x=old",
    "check --report {0}:old",
    "check --report {0} old",
    "check --report old",
    "check --reprot {0}=old",
    "check --re {0}=old --s",
    "check {0}=old",
    "check --format {0} --ouput old",
    "check --format {0} -o old",
    "check --format {0}x --output=old",
    "check --jobs many --report {0}=old",
    "check --isolation none --report {0}=~/old",
    "check --report {0}=old --only",
    "check --only --report {0}=old",
    "check --report {0}=old --only nothing",
    "chek --report {0}=old",
    "--report {0}=old check",
]


def is_green(file):
    return file.exists() and not IS_RED["junit"](file.read_text())


def start(folder, *argv, **env):
    return psutil.Popen(
        [sys.executable, "-m", *map(str, argv)],
        cwd=folder,
        env=outside_pytest() | env,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(SIGINT, signal.SIG_DFL),  # a shell's `&` would have it ignored
    )


@pytest.mark.parametrize("format", FORMATS)
def test_a_report_is_recognised_in_its_own_format(format, tmp_path):
    for report in (
        report_of("pass"),
        report_of("waived", "warn", isolation="portable"),
        report_of(*["fail"] * 12),
        report_of("skip"),
        Report((), note="No plugin changed.", outcome=Exit.PASS),
        Report((), note="No jq.", outcome=Exit.BLOCKED),
    ):
        assert format_of(write_files(tmp_path, {"old": render(format, report)}) / "old") == format


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_turns_a_report_red_and_spares_any_other_file(mistake, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    old = plugin_with(tmp_path, {}) / "old"
    for format in FORMATS:
        argv = shlex.split(mistake.format(format))
        old.write_text(GREEN[format])
        assert cli(*argv)[0] == 2 and IS_RED[format](old.read_text())
        old.write_text(notes := f"My notes\n\n{GREEN[format]}")
        assert cli(*argv)[0] == 2 and old.read_text() == notes


@pytest.mark.parametrize(
    "command",
    [
        "check --report junit=old --help",
        "check -vh --output old",
        "check --strict old --jobs many",
        "check --jobs=1 old",
        "check -- --output old",
        "fire . Stop --service-body old --tol",
        "--version --output old",
    ],
)
def test_a_report_that_is_no_destination_is_left_alone(command, cli, tmp_path):
    write_files(tmp_path, {"old": GREEN["junit"]})
    cli(*command.split())
    assert (tmp_path / "old").read_text() == GREEN["junit"]


def test_every_flag_without_a_value_is_known():
    check._add_arguments(parser := Subcommand(add_help=False))
    assert {f for action in parser._actions if action.nargs == 0 for f in action.option_strings} == {
        *SWITCHES
    }


def test_a_plugin_is_not_taken_for_the_name_of_a_report(cli, tmp_path):
    files = {"plugin.ts": "export const A = async () => ({}) // for OpenCode", "notes": "Replace me."}
    plugin_with(tmp_path, {}, files)
    code, _, error = cli("check", "--only=claude.load.*", "--output", "plugin.ts")

    assert (code, (tmp_path / "plugin.ts").read_text()) == (2, files["plugin.ts"]) and "is a plugin" in error
    assert cli("check", "--only=claude.load.*", "--output", "notes")[0] == 0
    assert format_of(tmp_path / "notes") == "text"


def is_asleep(process):
    with suppress(psutil.NoSuchProcess):
        return process.name() == "sleep"


@pytest.mark.parametrize("number", [SIGINT, SIGTERM, SIGKILL])
@pytest.mark.parametrize(
    "argv",
    [["hookproof", "check", "--report=junit=old.xml"], ["pytest", "--hookproof=.", "--junitxml=old.xml"]],
    ids=["check", "pytest"],
)
def test_a_run_that_is_stopped(argv, number, tmp_path):
    plugin_with(tmp_path, {"SessionStart": "sleep 604"}, {"old.xml": GREEN["junit"], "tmp/.keep": ""})
    run = start(tmp_path, *argv, TMPDIR=str(tmp_path / "tmp"))
    try:
        wait_until(lambda: any(map(is_asleep, run.children(recursive=True))))
    finally:
        run.send_signal(number)
    assert run.wait() != 0 and IS_RED["junit"]((tmp_path / "old.xml").read_text())


@pytest.mark.parametrize(
    ("argv", "stays"),
    [
        (["pytest", "--hookproof=.", "--hookproof-isolation=none"], False),
        (["pytest", "--hookproof=.", "--hookproof-stric"], False),
        (["pytest", "--hookproof=absent"], False),
        (["pytest", "--hookproof=.", "-k", "no-such-contract"], False),
        (["pytest", "--hookproof=.", "--hookproof-only=claude.service.*"], False),
        (["pytest", "--hookproof=.", "--help"], True),
        (["pytest", "--not-ours"], True),
        ([*GATE, ".", "--tb=none"], False),
        ([*GATE, ".", "--help"], True),
    ],
)
def test_the_junit_file_of_pytest_and_nox(argv, stays, tmp_path):
    plugin_with(tmp_path, {"Stop": ":"}, {"old.xml": GREEN["junit"]})
    start(tmp_path, *argv, "--junitxml", "old.xml").wait()
    assert is_green(tmp_path / "old.xml") == stays


def test_a_release_with_a_mistyped_flag_under_nox(tmp_path):
    report = write_files(tmp_path, {"release.json": '{"verdict": "pass"}', "bin/bun": "#!/bin/sh"})
    hosts = {"HOOKPROOF_CLAUDE": "none", "HOOKPROOF_OPENCODE": "none", "PATH": str(tmp_path / "bin")}
    assert start(tmp_path, *NOX, "release", "--no-venv", "--", "--ouput", tmp_path, **hosts).wait() == 2
    assert not (report / "release.json").exists()
