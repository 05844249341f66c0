"""`nox -s stability` on a plugin with one hook, and its way of comparing verdicts."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from chores.stability import __main__ as stability
from chores.stability.compare import differences, surprises
from chores.stability.parts import PARTS, Run, private_network

from support import needs_namespace, plugin_with

PROJECT = Path(__file__).parents[3]


def verdicts(statuses, due=""):
    return {"a": {"statuses": statuses.split(), "messages": [], "due": due}} if statuses else {}


@pytest.mark.parametrize(
    ("quiet", "other", "differs", "differs_skips_aside"),
    [
        ("pass", "pass", False, False),
        ("pass", "skip", True, False),
        ("fail", "fail skip", True, False),
        ("skip", "fail", True, True),
        ("fail", "pass", True, True),
        ("pass", "blocked", True, True),
        ("pass", "", True, True),
    ],
)
def test_which_verdicts_differ(quiet, other, differs, differs_skips_aside):
    found = [any(differences(verdicts(quiet), verdicts(other), skips_aside=aside)) for aside in (False, True)]
    assert found == [differs, differs_skips_aside]


def test_the_quiet_run_must_itself_be_right():
    runs = [verdicts("pass"), verdicts("fail", "fail"), verdicts("warn"), verdicts("pass", "fail")]
    assert [any(surprises(run)) for run in runs] == [False, False, True, True]


def test_a_verdict_that_changes_fails_the_proof(monkeypatch, capsys):
    monkeypatch.setattr(
        stability.Gate, "run", lambda _, name, *more: Run(name, 0, verdicts("fail" if more else "pass"))
    )
    assert stability.main(["one-job"]) == 1
    assert "a: pass became fail" in capsys.readouterr().out


@needs_namespace
@pytest.mark.parametrize(
    "parts",
    [["one-job", "port"], pytest.param([*PARTS], marks=pytest.mark.thorough)],
)
def test_a_hook_that_calls_port_7438_has_one_verdict_under_every_condition(
    parts, public_folder, monkeypatch, capsys
):
    monkeypatch.chdir(PROJECT)
    root = plugin_with(
        public_folder, {"Setup": "curl -sm 0.5 http://127.0.0.1:7438/health >/dev/null || true"}
    )
    code = stability.main([*parts, f"--target={root}", "--fixtures=none", "--runs=1", "--loops=2"])
    printed = capsys.readouterr().out
    if code == 127:
        pytest.skip(printed)
    assert code == 0, printed


@pytest.fixture
def public_folder():
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@needs_namespace
def test_a_call_that_reaches_the_real_service_is_noticed():
    beside = [*private_network(), sys.executable, "-m", "chores.stability.neighbours"]
    call = ["curl", "-s", "--noproxy", "*", "http://127.0.0.1:7438/health"]
    assert (
        "received 1 connections"
        in subprocess.run([*beside, *call], cwd=PROJECT, capture_output=True, text=True).stderr
    )
