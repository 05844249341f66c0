"""Contracts for any Claude Code plugin. They need no configuration."""

from hookproof_contracts.claude_code.suite import SUITE

__all__ = ["SUITE"]
