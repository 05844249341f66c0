"""Contracts for any MCP server. `hookproof.hosts.mcp` says how another suite adopts them."""

from hookproof_contracts.mcp.suite import SUITE, adopt

__all__ = ["SUITE", "adopt"]
