"""A standard stream that is closed or full."""

import json
import os
import subprocess
import sys

import pytest

from support import plugin_with

CHECK = ["check", "--report=json=out.json"]
COMMANDS = [
    *(CHECK, ["fire", ".", "Stop"], ["waive", "--reason=Old."], ["init"], ["list"], ["schema"], ["doctor"]),
    *(["explain", "claude.stop.loop"], ["--version"], ["check", "--help"]),
]
needs_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
BROKEN = [
    (">&-", 2, "it is closed"),
    pytest.param(">/dev/full", 2, "No space left on device", marks=needs_full),
    ("", 141, "its reader closed the pipe"),
]


def run(folder, redirection, *argv, stdout=subprocess.PIPE):
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-m", "hookproof", *argv]
    return subprocess.run(shell, cwd=folder, stdout=stdout, stderr=subprocess.PIPE, text=True)


def verdict_in(folder):
    return json.loads((folder / "out.json").read_text())["verdict"]


@pytest.mark.parametrize(("redirection", "code", "cause"), BROKEN)
@pytest.mark.parametrize("argv", COMMANDS, ids=" ".join)
def test_a_broken_stdout_is_named(argv, redirection, code, cause, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    ran = run(plugin_with(tmp_path, {"Stop": "exit 1"}), redirection, *argv, stdout=writer)
    os.close(writer)

    assert ran.returncode == code or (argv, ran.returncode) == (["doctor"], 127)
    assert ran.stderr == f"hookproof: cannot write to stdout: {cause}\n"
    assert argv != CHECK or verdict_in(tmp_path) == "fail"
    assert argv != ["init"] or (tmp_path / ".github/workflows/hookproof.yml").exists()


@pytest.mark.parametrize(
    "redirection", ["<&-", "2>&-", "<&- 2>&-", pytest.param("2>/dev/full", marks=needs_full)]
)
@pytest.mark.parametrize(
    ("options", "code", "verdict"), [([], 0, "pass"), (["absent"], 2, "blocked")], ids=["pass", "usage"]
)
def test_stdin_and_stderr_do_not_change_the_verdict(options, code, verdict, redirection, tmp_path):
    ran = run(
        plugin_with(tmp_path, {"Stop": "cat >/dev/null"}), redirection, *CHECK, "--format=json", *options
    )
    assert (ran.returncode, json.loads(ran.stdout)["verdict"], verdict_in(tmp_path)) == (
        code,
        verdict,
        verdict,
    )


def test_with_no_stream_at_all_the_report_is_written(tmp_path):
    ran = run(plugin_with(tmp_path, {"Stop": "cat >/dev/null"}), "<&- >&- 2>&-", *CHECK)
    assert (ran.returncode, verdict_in(tmp_path)) == (2, "pass")
