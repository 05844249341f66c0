"""The HTTP headers that mirror a message."""

import re
from base64 import b64encode
from collections.abc import Iterator

from hookproof.hosts.mcp.record import STATELESS, Json, member

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def headers_for(version: str | None, method: str, params: Json, tool: Json) -> dict[str, str]:
    headers = {"MCP-Protocol-Version": version} if version else {}
    if version == STATELESS:
        headers["Mcp-Method"] = method
        if method == "tools/call":
            headers["Mcp-Name"] = _encoded(params["name"])
            headers.update(parameter_headers(member(tool, "inputSchema"), member(params, "arguments")))
    return headers


def parameter_headers(schema: Json, arguments: Json) -> Iterator[tuple[str, str]]:
    """For the arguments whose property has `x-mcp-header`."""
    for name, value in arguments.items():
        part = member(member(schema, "properties"), name)
        if isinstance(value, dict):
            yield from parameter_headers(part, value)
        elif _TOKEN.fullmatch(str(part.get("x-mcp-header", ""))) and isinstance(value, str | int):
            text = str(value).lower() if isinstance(value, bool) else str(value)
            yield f"Mcp-Param-{part['x-mcp-header']}", _encoded(text)


def _encoded(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?base64?"):
        return text
    return f"=?base64?{b64encode(text.encode(errors='replace')).decode()}?="
