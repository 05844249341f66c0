"""Every contract catches its broken servers, and no contract faults their twins."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from hookproof import check
from hookproof_contracts.mcp_wire import SUITE
from hookproof_fixtures.broken import examples
from support import ISOLATIONS, problems

DECLARED, ON_HTTP = examples("mcp"), examples("mcp_http")


def label(example):
    return f"{example.contract}: {example.name}"


def results_of(report, example):
    return [result for result in report.targets[0].results if result.contract == example.contract]


@pytest.fixture(scope="module", params=ISOLATIONS)
def reports(request, tmp_path_factory):
    """Side by side, since most of a broken server's time goes in waiting for it."""

    def checked(root):
        return root, check([root], suites=["mcp"], isolation=request.param)

    with ThreadPoolExecutor(4) as pool:
        yield {
            (label(example), fixed): pool.submit(
                checked, example.write(tmp_path_factory.mktemp("mcp"), fixed=fixed)
            )
            for example in DECLARED
            for fixed in (False, True)
        }


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {e.contract for e in (*DECLARED, *ON_HTTP)}


@pytest.mark.parametrize("example", DECLARED, ids=label)
def test_a_declared_server_and_its_twin(example, reports):
    root, broken = reports[label(example), False].result()
    _, twin = reports[label(example), True].result()

    found = [result for result in results_of(broken, example) if result.status == example.status]
    assert found, problems(broken)
    assert all(result.fix and result.rerun for result in found)
    lines = [(root / result.file).read_text().split("\n")[result.line - 1] for result in found]
    assert any((example.blames or "") in line for line in lines), found
    # One fault is one contract's finding, though a child that is left behind outlives either ending.
    assert {result.contract for result in problems(broken)} - {"mcp.exit.sigterm"} <= {example.contract}
    assert problems(twin) == []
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
