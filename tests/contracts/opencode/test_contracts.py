"""Every OpenCode contract fails its broken plugins and passes their twins."""

import shlex

from contracts.blame import assert_blames
from hookproof_contracts.opencode import SUITE
from hookproof_fixtures.broken import examples
from support import each_example, hookproof, needs_bun, needs_namespace, unsound

pytestmark = needs_bun

EXAMPLES = examples("opencode")
# Without a network of its own, the port cannot be taken from the plugin.
PORTABLE_SKIPS = {("opencode.load.factory", "a fixed port, which a second project cannot have")}


def statuses(results, contract):
    return {result.status for result in results if result.contract == contract}


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {example.contract for example in EXAMPLES}
    assert {(example.contract, example.name) for example in EXAMPLES} >= PORTABLE_SKIPS


@needs_namespace
@each_example(EXAMPLES)
def test_the_broken_plugin_is_caught_by_its_contract_alone(example, checked):
    root, results = checked(example, fixed=False)

    # What a service that is down breaks, a stalled one may break too.
    found = [
        r
        for r in [*unsound(results), *(r for r in results if r.contract == example.contract)]
        if (r.contract, example.contract) != ("opencode.service.stalled", "opencode.service.down")
    ]
    assert {(result.contract, result.status) for result in found} == {(example.contract, example.status)}, (
        found
    )
    assert all(result.fix and result.rerun and (root / result.file).exists() for result in found)
    assert_blames(example, root, found)


@needs_namespace
@each_example(EXAMPLES)
def test_the_twin_passes_everything(example, checked):
    _, results = checked(example, fixed=True)

    assert unsound(results) == []
    assert statuses(results, example.contract) == {example.twin}


@each_example(EXAMPLES, one_in=4)
def test_portable_agrees_or_skips_and_the_rerun_command_works(example, checked):
    _, results = checked(example, fixed=False, isolation="portable")

    skips = (example.contract, example.name) in PORTABLE_SKIPS or ".world." in example.contract
    assert statuses(results, example.contract) == {"skip" if skips else example.status}
    for result in unsound(results)[:1]:
        command, *arguments = shlex.split(result.rerun)[1:]
        again = hookproof(command, *arguments)
        if command == "check":
            assert result.contract in again.stdout
        else:
            assert again.returncode == 127 * (example.status == "blocked"), again.stderr
