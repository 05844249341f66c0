"""The names of this surface's files, targets and sources."""

REFERENCE = "cortex-ref:mcp"
