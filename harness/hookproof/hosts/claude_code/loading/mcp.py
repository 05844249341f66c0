"""The MCP servers that a plugin declares."""

from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, McpServer


def load_mcp_file(plugin: LoadedPlugin, file: str) -> None:
    if document := read_object(plugin, "mcp", file, "none of its servers load"):
        wrapped = isinstance(document.value.get("mcpServers"), dict)
        servers = document.value["mcpServers"] if wrapped else document.value
        add_servers(plugin, document, ("mcpServers",) if wrapped else (), servers)


def add_servers(plugin: LoadedPlugin, document: Document, pointer: Pointer, servers: dict[str, Any]) -> bool:
    """False if any server is malformed."""
    plugin.inspected.add("mcp")
    sound = True
    for name, spec in servers.items():
        violations = plugin.facts.schema("mcp-server").violations(spec) if name != "$schema" else None
        for violation in violations or ():
            sound = False
            message = f"The MCP server `{name}` does not load: {violation.message}."
            line = document.line((*pointer, name, *violation.pointer))
            plugin.complain("mcp", message, document.file, line, _fix(name, spec))
        if violations == []:
            plugin.mcp_servers.append(McpServer(name, spec, document.file, document.line((*pointer, name))))
    return sound


def _fix(name: str, spec: Any) -> str:
    if name in ("servers", "mcp", "mcp_servers"):
        return f"rename `{name}` to `mcpServers`"
    if isinstance(spec, dict) and "url" in spec and "type" not in spec:
        return 'add "type": "http"'
    return "give it a `command` string with a list of `args`, or a `type` and a `url`"
