"""What a `cortex` program's MCP tools must be, in each profile and mode."""

from hookproof_contracts.cortex.tools.suite import SUITE

__all__ = ["SUITE"]
