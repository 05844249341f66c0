"""Every contract fails its broken plugins and passes their twins, confined or not."""

from contracts.blame import assert_blames
from hookproof_contracts.claude_code import SUITE
from hookproof_fixtures.broken import examples
from support import each_example, needs_namespace, unsound

EXAMPLES = examples("claude_code")
# Only an input made from the hook's own literals reaches these faults, and `portable` sends none.
PORTABLE_SKIPS = {
    ("claude.exit.crash", "only in the branch that should block, in Python"),
    ("claude.exit.blocks-nothing", "exit 1 for a pattern from a data file"),
    ("claude.exit.blocks-nothing", "sys.exit with a message, in Python"),
    ("claude.input.executed", "only for the files that it formats, in Node"),
    ("claude.output.rejected", "JSON built by hand, which breaks once the trigger holds a quote"),
    ("claude.output.rejected", "a decision that does not exist, in Python"),
    ("claude.output.block-reason", "no reason at all, in Node"),
    *((example.contract, example.name) for example in EXAMPLES if ".guard." in example.contract),
}


def statuses(results, contract):
    return {result.status for result in results if result.contract == contract}


def faults(results):
    """A twin may have a part that cannot be run, such as an `http` handler."""
    return [result for result in unsound(results) if result.contract != "gate.untested"]


def test_every_contract_has_an_example():
    assert {contract.id for contract in SUITE.load()} == {example.contract for example in EXAMPLES}
    assert {(example.contract, example.name) for example in EXAMPLES} >= PORTABLE_SKIPS


@needs_namespace
@each_example(EXAMPLES)
def test_the_broken_plugin_is_caught(example, checked):
    root, results = checked(example, fixed=False)

    found = [r for r in results if (r.contract, r.status) == (example.contract, example.status)]
    assert found, unsound(results)
    assert all(result.fix and result.rerun and (root / result.file).exists() for result in found)
    assert_blames(example, root, found)


@needs_namespace
@each_example(EXAMPLES)
def test_the_twin_passes_everything(example, checked):
    _, results = checked(example, fixed=True)

    assert faults(results) == []
    assert statuses(results, example.contract) == {example.twin}


@each_example(EXAMPLES, one_in=4)
def test_portable_agrees_or_says_what_it_withheld(example, checked):
    (_, broken), (_, twin) = (checked(example, fixed=fixed, isolation="portable") for fixed in (False, True))

    if ".world." in example.contract:
        assert [(r.status, r.cause) for r in broken if r.contract == example.contract] == [
            ("skip", "untested")
        ]
    elif (example.contract, example.name) in PORTABLE_SKIPS:
        assert any("`portable`" in result.message for result in broken if result.contract == "gate.untested")
    else:
        assert example.status in statuses(broken, example.contract)
    assert faults(twin) == []
