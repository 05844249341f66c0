"""What a Cortex memory plugin for Claude Code must do, in any language and any wording."""

from hookproof_contracts.cortex.memory.claude_code.suite import SUITE

__all__ = ["SUITE"]
