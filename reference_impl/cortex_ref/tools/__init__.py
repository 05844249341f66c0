"""Cortex's tools. Only `server` imports the MCP SDK."""
