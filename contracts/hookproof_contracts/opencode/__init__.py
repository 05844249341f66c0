"""Contracts for any OpenCode plugin. They need no configuration."""

from hookproof_contracts.opencode.suite import SUITE

__all__ = ["SUITE"]
