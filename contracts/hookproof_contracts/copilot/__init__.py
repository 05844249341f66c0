"""Contracts for any Copilot CLI plugin. They need no configuration."""

from hookproof_contracts.copilot.suite import SUITE

__all__ = ["SUITE"]
