"""Every OpenCode contract fails its broken plugins and passes their twins."""

import shlex

from contracts.blame import assert_blames
from hookproof import check
from hookproof_contracts.opencode import SUITE
from hookproof_fixtures.broken import examples
from support import each_example, hookproof, needs_bun, needs_namespace, problems

pytestmark = needs_bun

EXAMPLES = examples("opencode")


def statuses(report, contract):
    return {result.status for result in report.targets[0].results if result.contract == contract}


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {example.contract for example in EXAMPLES}


@needs_namespace
@each_example(EXAMPLES, sampled=True)
def test_the_broken_plugin_is_caught_by_its_contract_alone(example, tmp_path):
    root = example.write(tmp_path, fixed=False)
    found = problems(check([root], isolation="namespace"))

    # What a service that is down breaks, a stalled one may break too.
    found = [
        r
        for r in found
        if (r.contract, example.contract) != ("opencode.service.stalled", "opencode.service.down")
    ]
    assert {(result.contract, result.status) for result in found} == {(example.contract, example.status)}, (
        found
    )
    assert all(result.fix and result.rerun and (root / result.file).exists() for result in found)
    assert_blames(example, root, found)


@needs_namespace
@each_example(EXAMPLES, sampled=True)
def test_the_twin_passes_everything(example, tmp_path):
    report = check([example.write(tmp_path, fixed=True)], isolation="namespace")

    assert problems(report) == []
    assert statuses(report, example.contract) == {example.twin}


@each_example(EXAMPLES, sampled=True, one_in=4)
def test_portable_agrees_or_skips_and_the_rerun_command_works(example, tmp_path):
    report = check([example.write(tmp_path, fixed=False)], isolation="portable")

    assert statuses(report, example.contract) <= {example.status, "skip"}
    for result in problems(report)[:1]:
        command, *arguments = shlex.split(result.rerun)[1:]
        again = hookproof(command, *arguments)
        if command == "check":
            assert result.contract in again.stdout
        else:
            assert again.returncode == 127 * (example.status == "blocked"), again.stderr
