"""What `cortex-ref daemon` must do with the cortex-sdk plugins that are installed."""

from hookproof_contracts.cortex.daemon.suite import SUITE

__all__ = ["SUITE"]
