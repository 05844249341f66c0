"""Contracts for any Gemini CLI plugin. They need no configuration."""

from hookproof_contracts.gemini.suite import SUITE

__all__ = ["SUITE"]
