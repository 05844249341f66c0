"""What a Cortex memory plugin for Claude Code must do, in any language and any wording."""

from importlib import import_module

from hookproof_contracts import service_rules
from hookproof_contracts.cortex_memory.suite import SUITE

# Importing a topic registers its contracts, in the order in which reports list them.
for _topic in (
    "capture",
    "injected",
    "start",
    "protocol",
    "nudge",
    "ending",
    "faults",
    "credentials",
    "names",
):
    import_module(f"{__name__}.{_topic}")
SUITE.contracts += service_rules.SUITE.contracts

__all__ = ["SUITE"]
