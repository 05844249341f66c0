"""The port and privacy rules, under Cortex's names."""

from hookproof_contracts import service_rules
from hookproof_contracts.cortex_memory.suite import SUITE

SUITE.contracts += service_rules.SUITE.load()
