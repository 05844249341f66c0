"""Each of Copilot CLI's broken plugins is caught, and its twin passes that contract."""

from contracts import host_examples
from hookproof_contracts.copilot import SUITE
from hookproof_fixtures.broken import examples
from support import each_example, needs_namespace


def test_every_contract_and_every_trap_has_an_example():
    host_examples.assert_each_contract_has_an_example(SUITE)
    host_examples.assert_each_trap_has_an_example("copilot")


@needs_namespace
@each_example(examples("copilot"))
def test_the_broken_plugin_is_caught_and_its_twin_passes(example, tmp_path):
    host_examples.assert_caught_and_mended(example, tmp_path)
