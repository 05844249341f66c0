"""`landlock` gives each broken plugin and each twin the results that `namespace` gives."""

import pytest

from hookproof import check
from hookproof_fixtures.broken import examples
from support import each_example, needs_bun, needs_landlock, needs_namespace

pytestmark = [needs_namespace, needs_landlock, needs_bun]
FAMILIES = ("claude_code", "opencode", "mcp", "agent_plugin", "prism", "cortex_sdk", "cortex_sdk_native")
ONLY_IN_A_NAMESPACE = "prism.plugin.confined"


def results(root, isolation):
    found = (result for target in check([root], isolation=isolation).targets for result in target.results)
    return {(r.contract, r.status, r.file, r.line) for r in found if r.contract != ONLY_IN_A_NAMESPACE}


@pytest.mark.parametrize("fixed", [False, True], ids=["broken", "twin"])
@each_example([example for family in FAMILIES for example in examples(family)], sampled=True, one_in=12)
def test_both_levels_agree(example, fixed, tmp_path):
    root = example.write(tmp_path, fixed=fixed)
    assert results(root, "landlock") == results(root, "namespace")
