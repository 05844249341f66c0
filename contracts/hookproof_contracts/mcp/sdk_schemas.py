"""The official Python SDK's types as JSON Schemas, made as strict as the official TypeScript client.

pydantic takes "true" for a boolean and null for whatever is optional. That client takes neither, and nor do
these schemas. `nox -s hosts` compares them with both clients.
"""

import json
from functools import cache
from importlib import metadata
from typing import Any, Literal, get_args

from hookproof.hosts.mcp.record import STATELESS, Json
from hookproof_fixtures import ROOT

Kind = Literal["envelope", "result", "input_required", "sent"]

SDK = "mcp-types"
STORED = ROOT / "schemas/mcp-types.json"
# By the key that tells each from the later ones.
ENVELOPES = {
    "result": "JSONRPCResponse",
    "error": "JSONRPCError",
    "id": "JSONRPCRequest",
    "method": "JSONRPCNotification",
}

_BASE64 = {"type": "string", "format": "base64", "description": "be plain Base64"}
_TIME = {"type": "string", "format": "iso-time", "description": "be a time like 2026-01-02T03:04:05Z"}
# By type and field, where the TypeScript client asks for something else.
_FIELDS: dict[tuple[str, str], Json] = {
    ("ImageContent", "data"): _BASE64,
    ("AudioContent", "data"): _BASE64,
    ("BlobResourceContents", "blob"): _BASE64,
    ("Annotations", "lastModified"): _TIME,
    ("PromptArgument", "title"): {"type": ["string", "null"]},  # it does not know this field
}
_CONTENTS = "have a `uri`, and either a `text` or a `blob` in Base64"
_TASK = {"type": "object", "required": ["taskId"], "properties": {"taskId": {"type": "string"}}}
_META = {"progressToken": {"type": ["string", "integer"]}, "io.modelcontextprotocol/related-task": _TASK}


def schema_for(kind: Kind, name: str, version: str) -> Json:
    """`name` is a method, or a key of `ENVELOPES`. An unknown method may hold anything."""
    stored: Json | None = _stored().get(key_of(kind, name, version))
    return derive(kind, name, version) if stored is None else stored


def key_of(kind: Kind, name: str, version: str) -> str:
    return f"{kind} {name} {version}".rstrip()


@cache
def _stored() -> Json:
    """Importing the types would double the time of a small check. The copy serves only their own release."""
    stored: Json = json.loads(STORED.read_bytes())
    return stored if stored[SDK] == metadata.version(SDK) else {}


def derive(kind: Kind, name: str, version: str) -> Json:
    from mcp_types import jsonrpc, methods

    if kind == "envelope":
        return _closed(_schema_of(getattr(jsonrpc, ENVELOPES[name])))
    if kind == "sent":
        sent = {**methods.SERVER_NOTIFICATIONS, **methods.SERVER_REQUESTS}.get((name, version))
        return _schema_of(sent) if sent else {}
    if not (result := methods.SERVER_RESULTS.get((name, version))):
        return {}
    complete, *interim = get_args(result) or [result]
    if kind == "input_required" and interim:
        either = [{"required": ["requestState"]}, {"required": ["inputRequests"]}]
        needs = {"anyOf": either, "description": "have `inputRequests` or `requestState`"}
        return _schema_of(interim[0]) | {"allOf": [needs]}
    schema = _schema_of(complete)
    if version == STATELESS:
        schema["properties"]["resultType"] = {"const": "complete"}
    else:
        schema["properties"]["_meta"]["properties"] = _META
    if name == "ping":
        schema["properties"]["resultType"] = {}  # the client takes it out first
        return _closed(schema, "be empty")
    return schema


def _closed(schema: Json, rule: str = "") -> Json:
    known = dict.fromkeys(schema["properties"], True)
    rule = rule or f"have no key but {', '.join(f'`{key}`' for key in known)}"
    return schema | {"allOf": [{"properties": known, "additionalProperties": False, "description": rule}]}


def _schema_of(model: Any) -> Json:
    schema = model.model_json_schema()
    types = schema.pop("$defs", {})
    strict = {name: {} if name == "JSONValue" else _strict(part, types) for name, part in types.items()}
    for (name, field), part in _FIELDS.items():
        if name in strict:
            strict[name]["properties"][field] = part
    return _strict(schema, types) | {"$defs": strict}


def _strict(part: Json, types: Json) -> Json:
    """With no null for an optional field, and none of the SDK's prose."""
    made = {key: value for key, value in part.items() if key not in ("title", "description", "default")}
    if "properties" in made:
        made["properties"] = {name: _strict(field, types) for name, field in made["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(made.get(key), dict):
            made[key] = _strict(made[key], types)
    if choices := [_strict(one, types) for one in made.pop("anyOf", ()) if one != {"type": "null"}]:
        made |= choices[0] if len(choices) == 1 else _any_of(choices, types)
    return made


def _any_of(choices: list[Json], types: Json) -> Json:
    """In the form that gives the plainest complaint."""
    if all(choice.keys() == {"type"} for choice in choices):
        return {"type": [choice["type"] for choice in choices]}
    names = [choice.get("$ref", "").rpartition("/")[2] for choice in choices]
    tags = [types.get(name, {}).get("properties", {}).get("type", {}).get("const") for name in names]
    if all(tags) and len(set(tags)) == len(tags):
        tagged = [
            {"if": _with_type({"const": tag}), "then": choice}
            for tag, choice in zip(tags, choices, strict=True)
        ]
        return {**_with_type({"enum": tags}), "allOf": tagged}
    return {"anyOf": choices, **({"description": _CONTENTS} if "BlobResourceContents" in names else {})}


def _with_type(tag: Json) -> Json:
    return {"type": "object", "required": ["type"], "properties": {"type": tag}}
