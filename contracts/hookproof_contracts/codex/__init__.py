"""Contracts for any Codex plugin. They need no configuration."""

from hookproof_contracts.codex.suite import SUITE

__all__ = ["SUITE"]
