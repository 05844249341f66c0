"""One description of the Cortex HTTP API, which holds for the fake and for a real server alike."""

from hookproof_contracts.cortex_server import api
from hookproof_contracts.cortex_server.suite import SUITE

__all__ = ["SUITE", "api"]
