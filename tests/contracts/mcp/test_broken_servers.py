"""Every contract catches its broken servers, and no contract faults their twins."""

import sys

import pytest

from ahead import ahead
from contracts.blame import assert_blames
from contracts.stored import report_on
from hookproof import check
from hookproof_contracts.mcp import SUITE
from hookproof_fixtures.broken import examples
from support import PORTABLE_IF_THOROUGH, faults, problems

DECLARED, ON_HTTP = examples("mcp"), examples("mcp_http")


def label(example):
    return f"{example.contract}: {example.name}"


def results_of(report, example):
    return [result for result in report.targets[0].results if result.contract == example.contract]


def side_by_side(folders, isolation, *, fixed):
    base = folders.mktemp("mcp")

    def checked(example):
        root = example.write(base / str(DECLARED.index(example)), fixed=fixed)
        return root, report_on(example, root, fixed=fixed, isolation=isolation)

    return ahead(DECLARED, checked, 3 if fixed else 6)


@pytest.fixture(scope="module", params=PORTABLE_IF_THOROUGH)
def broken_reports(request, tmp_path_factory):
    yield from side_by_side(tmp_path_factory, request.param, fixed=False)


@pytest.fixture(scope="module")
def twin_reports(tmp_path_factory):
    yield from side_by_side(tmp_path_factory, None, fixed=True)


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {e.contract for e in (*DECLARED, *ON_HTTP)}


@pytest.mark.parametrize("example", DECLARED, ids=label)
def test_the_broken_server_is_caught(example, broken_reports):
    root, broken = broken_reports(example)
    if (
        example.contract.startswith(("mcp.world.", "mcp.guard."))
        and broken.targets[0].isolation == "portable"
    ):
        assert [result.cause for result in results_of(broken, example)] == ["untested"]
        return

    found = [result for result in results_of(broken, example) if result.status == example.status]
    assert found, problems(broken)
    assert all(result.fix and result.rerun for result in found)
    assert_blames(example, root, found)
    # One fault is one contract's finding, though a child that is left behind outlives either ending.
    assert {result.contract for result in problems(broken)} - {"mcp.exit.sigterm"} <= {example.contract}


@pytest.mark.parametrize("example", DECLARED, ids=label)
def test_the_twin_passes_everything(example, twin_reports):
    _, twin = twin_reports(example)

    assert faults(twin) == []
    assert {result.status for result in results_of(twin, example)} == {example.twin}


@pytest.mark.parametrize("example", ON_HTTP, ids=label)
def test_a_server_on_http_and_its_twin(example, listening, tmp_path):
    roots = [example.write(tmp_path / str(fixed), fixed=fixed) for fixed in (False, True)]
    broken, twin = (check(mcp=[listening([sys.executable, root / "server.py"])]) for root in roots)

    assert {(result.contract, result.status) for result in problems(broken)} == {
        (example.contract, example.status)
    }
    assert problems(twin) == []
    assert [result.status for result in results_of(twin, example)] == ["pass"]
