"""Contracts for Agent Plugins 1.0.0 packages, and for the loaders that read them."""

from hookproof_contracts.agent_plugins.loader.suite import SUITE as LOADER_SUITE
from hookproof_contracts.agent_plugins.suite import SUITE

__all__ = ["LOADER_SUITE", "SUITE"]
