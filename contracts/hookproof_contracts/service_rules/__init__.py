"""Port and privacy contracts, for any plugin that names its port variable or private tag in hookproof.toml."""

from hookproof_contracts.service_rules import ports, privacy
from hookproof_contracts.service_rules.suite import SUITE

__all__ = ["SUITE", "ports", "privacy"]
