"""Sound replies of an MCP server, and those that differ from them in one place."""

import json
import random
from copy import deepcopy
from dataclasses import dataclass

HANDSHAKE, STATELESS = "2025-11-25", "2026-07-28"
GONE = "(left out)"
VALUES = [GONE, None, True, 0, 1.0, 1.5, -1, "text", "true", "1", [], ["text"], [{}], {}, {"a": 1}]

ICONS = [{"src": "data:,", "mimeType": "image/png", "sizes": ["48x48"], "theme": "dark"}]
NOTES = {"audience": ["user"], "priority": 0.5, "lastModified": "2026-01-02T03:04:05Z"}
NAMED = {"name": "notes", "title": "Notes", "description": "Keeps notes.", "icons": ICONS}
RESOURCE = {
    **NAMED,
    "uri": "notes://a",
    "mimeType": "text/plain",
    "size": 3,
    "annotations": NOTES,
    "_meta": {},
}
HINTS = dict.fromkeys(("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"), True)
TOOL = {
    **NAMED,
    "inputSchema": {"type": "object"},
    "outputSchema": {"type": "object"},
    "annotations": {"title": "Notes", **HINTS},
    "_meta": {},
}
BLOCKS = [
    {"type": "text", "text": "a", "annotations": NOTES, "_meta": {}},
    {"type": "image", "data": "AAAA", "mimeType": "image/png"},
    {"type": "audio", "data": "AAA=", "mimeType": "audio/wav"},
    {"type": "resource_link", **RESOURCE},
    {"type": "resource", "resource": {"uri": "notes://a", "text": "a", "mimeType": "text/plain"}},
    {"type": "resource", "resource": {"uri": "notes://a", "blob": "AA==", "_meta": {}}},
]
OFFER = {
    "instructions": "Keep notes.",
    "capabilities": {
        "tools": {"listChanged": False},
        "resources": {"subscribe": False, "listChanged": False},
        "prompts": {"listChanged": False},
        "logging": {},
        "completions": {},
        "experimental": {"a": {}},
        "extensions": {"a.b/c": {}},
    },
}
ARGUMENT = {"name": "a", "title": "A", "description": "Any.", "required": True}


def sound(version):
    """Messages with no id yet. `error` answers a call to an unknown tool, and `log` precedes a result."""
    is_stateless = version == STATELESS
    common = {"_meta": {"progressToken": 1}, **({"resultType": "complete"} if is_stateless else {})}
    cached = {"ttlMs": 0, "cacheScope": "private"} if is_stateless else {}
    execution = {} if is_stateless else {"execution": {"taskSupport": "forbidden"}}
    results = {
        "tools/list": {"tools": [TOOL | execution], "nextCursor": "last", **cached},
        "resources/list": {"resources": [RESOURCE], **cached},
        "prompts/list": {"prompts": [{**NAMED, "arguments": [ARGUMENT], "_meta": {}}], **cached},
        "tools/call": {"content": BLOCKS, "structuredContent": {"a": "b"}, "isError": False},
    }
    if is_stateless:
        results["server/discover"] = {"supportedVersions": [version], **OFFER, **cached}
    else:
        info = {**NAMED, "version": "1", "websiteUrl": "https://example.invalid"}
        results |= {"initialize": {"protocolVersion": version, "serverInfo": info, **OFFER}, "ping": {}}
    bodies = {method: {"result": common | result} for method, result in results.items()}
    bodies["error"] = {"error": {"code": -32602, "message": "Unknown tool", "data": {}}}
    bodies["log"] = {"method": "notifications/message", "params": {"level": "info", "logger": "a", "data": 1}}
    return {name: {"jsonrpc": "2.0", **body} for name, body in bodies.items()}


@dataclass(frozen=True)
class Case:
    version: str
    changes: tuple = ()  # pairs of a path, which starts at a message's name, and the value to put there

    def __str__(self):
        changes = (f"{'.'.join(map(str, path))} = {value!r}" for path, value in self.changes)
        return f"{self.version}: {', '.join(changes)}"

    def messages(self):
        made = json.loads(json.dumps(sound(self.version)))  # so that no two places share an object
        for (*way, last), value in self.changes:
            holder = made
            for step in way:
                holder = holder[step]
            if value == GONE:
                del holder[last]
            else:
                holder[last] = deepcopy(value)
        return made


def changes_in(value, path):
    """Each key, at each depth, left out or given each kind of value; and an unknown key in each object."""
    if isinstance(value, dict):
        yield (*path, "unknown"), 1
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, part in parts:
        yield from (((*path, key), other) for other in VALUES if repr(other) != repr(part))
        yield from changes_in(part, (*path, key))


def is_about_json_schema(path):
    """hookproof also wants a tool's schemas to be valid, for the model's sake. Clients look at less."""
    return path[-2:] == ("outputSchema", "type")


def every_change():
    return [
        Case(version, ((path, value),))
        for version in (HANDSHAKE, STATELESS)
        for name, message in sound(version).items()
        for path, value in changes_in(message, (name,))
        if not is_about_json_schema(path)
    ]


def generated(count, seed):
    return random.Random(seed).sample(every_change(), count)


def edges():
    """What a value of the wrong kind does not reach."""
    tool, result = ("tools/list", "result", "tools", 0), ("tools/call", "result")

    def each(path, values, version=HANDSHAKE):
        return [Case(version, ((path, value),)) for value in values]

    def output(part, value):
        schema = {"type": "object", "properties": {"a": {"type": "string", **part}}}
        return Case(
            HANDSHAKE, (((*tool, "outputSchema"), schema), ((*result, "structuredContent", "a"), value))
        )

    def mirrored(**properties):
        return {"type": "object", "properties": properties}

    region = {"type": "string", "x-mcp-header": "Region"}
    headers = [
        mirrored(a=region),
        mirrored(a=mirrored(b=region)),
        mirrored(a=region, b=region | {"x-mcp-header": "REGION"}),
        mirrored(a=region | {"x-mcp-header": "A region"}),
        mirrored(a=region | {"type": "number"}),
        mirrored(a={"type": "array", "items": region}),
    ]
    times = [
        "2026-01-02T03:04:05.678+01:00",
        "2026-01-02T03:04:05",
        "2026-01-02 03:04:05Z",
        "2026-02-30T03:04:05Z",
    ]
    times += ["2026-01-02T03:04Z", "2026-01-02T03:04:05+0100", "2026-01-02"]
    formats = {
        "date-time": times,
        "date": ["2024-02-29", "2026-02-29", "20260102"],
        "time": ["03:04:05Z", "03:04:05"],
        "uri": ["https://example.invalid/a?b=c#d", "file:///a", "/a", "https://example.invalid/a b", ""],
        "email": ["a.b+c@example.invalid", "a@localhost", "a"],
        "uuid": ["00000000-0000-4000-8000-00000000000A", "0" * 32],
        "ipv4": ["192.0.2.1", "192.0.2.256"],
        "ipv6": ["2001:db8::1", "192.0.2.1"],
        "path": ["not known"],
    }
    dialects = ["http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#"]
    interim = {"resultType": "input_required"}
    return [
        *(Case(version) for version in (HANDSHAKE, STATELESS)),
        *each(("initialize", "result", "protocolVersion"), ["2024-10-07", "2024-11-05", "2025-06-18"]),
        *each(
            (*result, "content", 1, "data"),
            ["", "AA", "A", "AA=", "AA\nAA", "A-_A", "data:image/png;base64,AAAA"],
        ),
        *each((*result, "content", 0, "annotations", "lastModified"), times),
        *each((*tool, "outputSchema", "$schema"), dialects),
        *each((*tool, "outputSchema"), [{"type": "array"}]),
        *each((*tool, "inputSchema"), headers, STATELESS),
        *each((*tool, "inputSchema"), headers[-1:]),
        *each(("tools/list", "result", "nextCursor"), [""]),
        *each(("resources/list", "result", "nextCursor"), ["", None]),
        *each(result, [interim], STATELESS),
        *each(("server/discover", "result", "ttlMs"), [GONE, -1, 1.5], STATELESS),
        *(output({"format": name}, value) for name, values in formats.items() for value in values),
        *(output({"pattern": pattern}, "a") for pattern in ("^[a-z]$", "^(?P<a>a)$", r"^a\-?$", r"^[a\-]$")),
    ]
