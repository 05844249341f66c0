"""Every contract fails its broken plugins and passes their twins, at both isolation levels."""

from contracts.blame import assert_blames
from hookproof import check
from hookproof_contracts.claude_code import SUITE
from hookproof_fixtures.broken import examples
from support import each_example, needs_namespace, problems

EXAMPLES = examples("claude_code")


def results_of(report, contract):
    return [result for result in report.targets[0].results if result.contract == contract]


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {example.contract for example in EXAMPLES}


@needs_namespace
@each_example(EXAMPLES, sampled=True)
def test_the_broken_plugin_is_caught(example, tmp_path):
    root = example.write(tmp_path, fixed=False)
    report = check([root], isolation="namespace")

    found = [result for result in results_of(report, example.contract) if result.status == example.status]
    assert found, problems(report)
    assert all(result.fix and result.rerun and (root / result.file).exists() for result in found)
    assert_blames(example, root, found)


@needs_namespace
@each_example(EXAMPLES, sampled=True)
def test_the_twin_passes_everything(example, tmp_path):
    report = check([example.write(tmp_path, fixed=True)], isolation="namespace")

    assert problems(report) == []
    assert {result.status for result in results_of(report, example.contract)} == {example.twin}


@each_example(EXAMPLES, sampled=True, one_in=4)
def test_portable_agrees_or_skips(example, tmp_path):
    broken = check([example.write(tmp_path / "broken", fixed=False)], isolation="portable")
    twin = check([example.write(tmp_path / "twin", fixed=True)], isolation="portable")

    assert {result.status for result in results_of(broken, example.contract)} & {example.status, "skip"}
    assert problems(twin) == []
