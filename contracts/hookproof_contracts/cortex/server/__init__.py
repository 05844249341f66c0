"""One description of the Cortex HTTP API, which holds for the fake and for a real server alike."""

from hookproof_contracts.cortex.server.suite import SUITE

__all__ = ["SUITE"]
