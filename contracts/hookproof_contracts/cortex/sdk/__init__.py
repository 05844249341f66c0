"""Contracts for cortex-sdk plugins: process tools and native libraries, in a folder or a `.cpx`."""

from hookproof_contracts.cortex.sdk.suite import SUITE

__all__ = ["SUITE"]
