"""Port and privacy contracts, for any plugin that gives its own names in hookproof.toml."""

from hookproof_contracts.services.suite import OPENCODE_SUITE, SUITE

__all__ = ["OPENCODE_SUITE", "SUITE"]
