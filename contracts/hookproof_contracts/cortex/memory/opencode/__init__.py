"""What a Cortex memory plugin for OpenCode must do, in any wording."""

from hookproof_contracts.cortex.memory.opencode.suite import SUITE

__all__ = ["SUITE"]
