"""`landlock` gives each broken plugin and each twin the results that `namespace` gives."""

import pytest

from hookproof_fixtures.broken import examples
from support import each_example, needs_bun, needs_landlock, needs_namespace

pytestmark = [needs_namespace, needs_landlock, needs_bun]
FAMILIES = ("claude_code", "opencode", "mcp", "agent_plugin", "prism", "cortex_sdk", "cortex_sdk_native")
ONLY_IN_A_NAMESPACE = "prism.plugin.confined"


def places(found):
    return {(r.contract, r.status, r.file, r.line) for r in found if r.contract != ONLY_IN_A_NAMESPACE}


@pytest.mark.parametrize("fixed", [False, True], ids=["broken", "twin"])
@each_example([example for family in FAMILIES for example in examples(family)], one_in=12)
def test_both_levels_agree(example, fixed, checked):
    _, under_landlock = checked(example, fixed=fixed, isolation="landlock")
    _, in_a_namespace = checked(example, fixed=fixed)
    assert places(under_landlock) == places(in_a_namespace)
