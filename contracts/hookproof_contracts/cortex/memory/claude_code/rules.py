"""The port and privacy rules, under Cortex's names."""

from hookproof_contracts import services
from hookproof_contracts.cortex.memory.claude_code.suite import SUITE

SUITE.contracts += services.SUITE.load()
