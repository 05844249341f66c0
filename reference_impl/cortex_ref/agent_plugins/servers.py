"""mcp.json, and the rules for its entries that no schema holds."""

import ipaddress
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Fault, Refusal, quoted
from cortex_ref.agent_plugins.files import locate, read_object
from cortex_ref.agent_plugins.launch import Entry, program_of, working_folder
from cortex_ref.agent_plugins.schemas import violations

CONFIG = "mcp.json"
_TRANSPORTS = ("stdio", "streamable-http", "sse")
_NO_DATA_YET = Path(os.path.abspath("/nonexistent/data of a plugin that is not loaded"))
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


def read_config(root: Path, said: list[Diagnostic]) -> dict[str, Any] | None:
    """Its entries as they are written. None if there is no file, or MCP is disabled."""
    if not os.path.lexists(root / CONFIG):
        return None
    code = "mcp-location-invalid"
    try:
        path = locate(root, CONFIG, "6.2")
        code = "mcp-json-invalid"
        fields = read_object(path, CONFIG, "7.2.1")
    except Refusal as refusal:
        said.append(refusal.fault.at("type", code, CONFIG))
        return None
    faults = violations("mcp", fields)
    for fault in faults:
        code = "mcp-schema-unsupported" if fault.pointer == ("$schema",) else "mcp-top-level-invalid"
        said.append(fault.at("type", code, CONFIG))
    return None if faults else dict(fields["mcpServers"])


def usable_servers(root: Path, entries: Mapping[str, Any], said: list[Diagnostic]) -> dict[str, Entry]:
    usable = {}
    for name, entry in entries.items():
        code, faults = "mcp-server-schema-invalid", shape_faults(entry)
        if not faults:
            code = "mcp-server-semantics-invalid"
            faults = [*(_local_faults(root, entry) if entry["type"] == "stdio" else _remote_faults(entry))]
        if not faults and entry["type"] == "sse":
            code, message = (
                "mcp-transport-unsupported",
                "legacy HTTP+SSE is optional, and this loader lacks it",
            )
            faults = [
                Fault(message, "serve Streamable HTTP, and write `streamable-http`", "7.2.2", ("type",))
            ]
        for fault in faults:
            placed = replace(fault, pointer=("mcpServers", name, *fault.pointer))
            said.append(placed.at("entry", code, CONFIG, name))
        if not faults:
            usable[name] = entry
    return usable


def shape_faults(entry: object) -> list[Fault]:
    if not isinstance(entry, dict):
        return [Fault("it is not an object", 'write {"type": "stdio", "command": ...}', "7.2.1")]
    if (transport := entry.get("type")) not in _TRANSPORTS:
        message = f"{quoted(transport)} is no `type`" if isinstance(transport, str) else "it has no `type`"
        fix = f'write "type": "{"streamable-http" if "url" in entry else "stdio"}"'
        return [Fault(message, fix, "7.2.1", ("type",))]
    return violations(entry["type"], entry)


def _local_faults(root: Path, entry: Entry) -> Iterator[Fault]:
    try:
        program_of(entry, root)
    except Refusal as refusal:
        yield replace(refusal.fault, pointer=("command",))
    try:
        working_folder(entry, root, _NO_DATA_YET)
    except Refusal as refusal:
        yield replace(refusal.fault, pointer=("cwd",))


def _remote_faults(entry: Entry) -> Iterator[Fault]:
    if wrong := _wrong_url(entry["url"]):
        yield Fault(f"`url` {wrong[0]}", wrong[1], "7.2.1", ("url",))
    seen = set()
    for name, value in entry.get("headers", {}).items():
        wrong = None
        if not _HEADER_NAME.fullmatch(name):
            wrong = "has a name that HTTP forbids", "use letters, digits and hyphens"
        elif not _HEADER_VALUE.fullmatch(value):
            wrong = "has a value that HTTP forbids", "use printable ASCII, on one line"
        elif name.lower() in seen:
            wrong = "is given twice, in different case", "keep one"
        seen.add(name.lower())
        if wrong:
            yield Fault(f"the header {quoted(name)} {wrong[0]}", wrong[1], "7.2.1", ("headers", name))


def _wrong_url(url: str) -> tuple[str, str] | None:
    malformed = "is not an absolute HTTP or HTTPS URL", "write https://HOST/PATH; nothing in it is expanded"
    try:
        aim = urlsplit(url)
        host, _ = aim.hostname, aim.port
    except ValueError:
        return malformed
    if aim.scheme not in ("http", "https") or not host or re.search(r"[\x00-\x1f\x7f]|^ ", url):
        return malformed
    if "@" in aim.netloc:
        return "holds a user name or password", "remove it; the client manages authorization"
    if re.search(r"[ <>\\^|{}]", aim.netloc):
        return malformed
    if "#" in url:
        return "has a fragment", "remove the `#` and what follows"
    if aim.scheme == "http" and not _is_exactly_loopback(host):
        return (
            f"uses plain HTTP for {quoted(host)}",
            "use HTTPS; only localhost and loopback addresses are exempt",
        )
    return None


def _is_exactly_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback if address.version == 4 else int(address) == 1
