"""A contract declares that it reads runs, and its judge starts nothing."""

import pytest

from hookproof.engine.lab import Lab
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof_contracts.claude_code import SUITE
from support import plugin_with

CONTRACTS = SUITE.load()
STATIC = {
    *(contract.id for contract in CONTRACTS if contract.id.startswith(("claude.load.", "claude.wiring."))),
    *("claude.launch.placeholder", "claude.launch.not-runnable", "claude.launch.shell-dialect"),
    *("claude.env.author-path", "claude.env.interpreter"),
    *("claude.input.unknown-value", "claude.time.timeout-value"),
}


@pytest.fixture
def target(tmp_path):
    files = {"hook.py": "import sys\nsys.stdin.read()\n"}
    root = plugin_with(tmp_path, {"SessionEnd": 'python3 "${CLAUDE_PLUGIN_ROOT}/hook.py"'}, files)
    return next(SUITE.discover(str(root)))


@pytest.fixture
def opened(monkeypatch):
    """Grows by one for each sandbox."""
    found, original = [], Sandboxes.open
    monkeypatch.setattr(Sandboxes, "open", lambda *given: found.append(given) or original(*given))
    return found


def test_a_static_contract_opens_no_sandbox(target, opened):
    with Lab() as lab:
        evidence = SUITE.study(target, lab)
        for contract in (contract for contract in CONTRACTS if contract.id in STATIC):
            if contract.prepare:
                contract.prepare(evidence)
            assert {result.status for result in contract.results(evidence)} <= {"pass", "skip"}

    assert opened == []


def test_the_others_play_while_they_prepare_and_never_while_they_judge(target, opened):
    readers = [contract for contract in CONTRACTS if contract.id not in STATIC]
    with Lab() as lab:
        evidence = SUITE.study(target, lab)
        for contract in readers:
            contract.prepare(evidence)
        prepared = len(opened)
        statuses = {result.status for contract in readers for result in contract.results(evidence)}

    assert len(opened) == prepared > 0
    assert statuses == {"pass", "skip"}


def test_reading_runs_without_declaring_it_names_the_cure(target):
    with Lab() as lab, pytest.raises(RuntimeError, match=r"prepare=HookEvidence\.play"):
        SUITE.study(target, lab).runs()
