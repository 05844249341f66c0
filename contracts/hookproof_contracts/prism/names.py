"""The names of this surface's files, targets and sources."""

MANIFEST = "manifest.json"
REFERENCE = "cortex-ref:prism"
HOST = "the reference CortexPrism manager"
GUIDE = "CortexPrism's guide, MCP Plugin Development"
