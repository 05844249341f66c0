"""Contracts for any Claude Code plugin. They need no configuration."""

from importlib import import_module

from hookproof_contracts.claude_code.suite import SUITE

# Importing a topic registers its contracts, in the order in which reports list them.
for _topic in (
    *("load", "wiring", "launch", "environment", "fields", "variables", "intake", "ordinary"),
    *("output", "exits", "timing", "service", "state", "limits"),
):
    import_module(f"{__name__}.{_topic}")

__all__ = ["SUITE"]
