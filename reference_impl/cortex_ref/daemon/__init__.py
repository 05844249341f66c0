"""`cortex-ref daemon`: the installed cortex-sdk plugins, served over MCP."""
