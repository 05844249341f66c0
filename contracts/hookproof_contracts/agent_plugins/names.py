"""The names of this surface's files, targets and sources."""

MANIFEST = "plugin.json"
CONFIG = "mcp.json"
REFERENCE = "cortex-ref:agent-plugins"
ADAPTER = "adapter:"
HOST = "the reference Agent Plugins loader"


def specified(*sections: str) -> str:
    return f"The Agent Plugins 1.0.0 specification: {', '.join(f'§{section}' for section in sections)}."
