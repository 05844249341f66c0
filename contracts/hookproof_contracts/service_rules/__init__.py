"""Port and privacy contracts, for any plugin that gives its own names in hookproof.toml."""

from hookproof_contracts.service_rules import ports, privacy
from hookproof_contracts.service_rules.suite import SUITE

__all__ = ["SUITE", "ports", "privacy"]
