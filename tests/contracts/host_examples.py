"""What the tests of Codex, Copilot CLI and Gemini CLI have in common."""

from contracts.blame import assert_blames
from hookproof import check
from hookproof.engine.registry import installed_contracts
from hookproof_fixtures.broken import examples


def _results(example, root):
    report = check([root], only=[example.contract], isolation="namespace")
    return [result for target in report.targets for result in target.results]


def assert_caught_and_mended(example, folder):
    broken, twin = (example.write(folder / name, fixed=name == "twin") for name in ("broken", "twin"))

    results = _results(example, broken)
    found = [result for result in results if result.status == example.status]
    assert found, results
    assert all(result.fix and result.rerun for result in found)
    assert_blames(example, broken, found)
    assert [(r.status, r.contract) for r in _results(example, twin)] == [(example.twin, example.contract)]


def assert_each_contract_has_an_example(*suites):
    """A contract that hosts share needs one under any of their prefixes, since they run the same function."""
    contracts = installed_contracts()
    shown = {contracts[e.contract][1].judge for e in examples() if e.contract in contracts}
    assert [c.id for suite in suites for c in suite.load() if c.judge not in shown] == []


def assert_each_trap_has_an_example(family):
    assert {example.trap for example in examples(family)} - {None} == set(range(1, 13))
