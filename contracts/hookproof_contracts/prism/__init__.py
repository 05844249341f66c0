"""Contracts for CortexPrism's MCP plugins, and for the manager that runs them."""

from hookproof_contracts.prism.manager.suite import SUITE as MANAGER_SUITE
from hookproof_contracts.prism.suite import SUITE

__all__ = ["MANAGER_SUITE", "SUITE"]
