"""Cortex's tools. Only the module `server` imports the MCP SDK."""
