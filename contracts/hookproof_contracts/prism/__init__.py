"""Contracts for CortexPrism's MCP plugins, and for the manager that runs them."""

from hookproof_contracts.prism.suite import MANAGER_SUITE, SUITE

__all__ = ["MANAGER_SUITE", "SUITE"]
