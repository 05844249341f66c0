"""What the protocol's results must look like, as far as clients depend on it."""

from typing import Any

from hookproof.common.schema import Schema
from hookproof.hosts.mcp.record import Json

_TEXT, _OBJECT = {"type": "string"}, {"type": "object"}


def _having(optional: Json | None = None, /, **required: Any) -> Json:
    return {"type": "object", "required": list(required), "properties": {**(optional or {}), **required}}


def _block(kind: str, **required: Any) -> Json:
    return {"if": _having(type={"const": kind}), "then": _having(**required)}


_CAPABILITIES = _having(dict.fromkeys(("tools", "resources", "prompts", "logging"), _OBJECT))
_BLOCKS = {
    "text": {"text": _TEXT},
    "image": {"data": _TEXT, "mimeType": _TEXT},
    "audio": {"data": _TEXT, "mimeType": _TEXT},
    "resource_link": {"uri": _TEXT, "name": _TEXT},
    "resource": {"resource": _having(uri=_TEXT)},
}
_CONTENT = {
    **_having(type={"enum": list(_BLOCKS)}),
    "allOf": [_block(k, **keys) for k, keys in _BLOCKS.items()],
}

INITIALIZED = Schema(
    _having(
        {"instructions": _TEXT},
        protocolVersion=_TEXT,
        capabilities=_CAPABILITIES,
        serverInfo=_having(name=_TEXT, version=_TEXT),
    )
)
DISCOVERED = Schema(_having(supportedVersions={"type": "array", "items": _TEXT}, capabilities=_CAPABILITIES))
CACHEABLE = Schema(
    _having(ttlMs={"type": "number", "minimum": 0}, cacheScope={"enum": ["public", "private"]})
)
TOOL_RESULT = Schema(_having({"isError": {"type": "boolean"}}, content={"type": "array", "items": _CONTENT}))


def complaints(schema: Schema, value: object) -> str:
    return "; ".join(violation.message for violation in schema.violations(value)[:3])
