"""What a Claude Code marketplace's own file must be. The plugins that it lists are targets of their own."""

from hookproof_contracts.claude_code.marketplace.suite import SUITE

__all__ = ["SUITE"]
