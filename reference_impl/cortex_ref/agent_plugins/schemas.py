"""The JSON Schemas of version 1.0.0, written from the specification's rules. None is ever downloaded.

A `description` completes "It must ...", and `$comment` is the section that says so.
"""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache
from typing import Any

import fastjsonschema

from cortex_ref.agent_plugins.diagnostics import Fault, Pointer, quoted

Schema = dict[str, Any]

MANIFEST_ID = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
MCP_ID = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"
RESERVED = ("PLUGIN_ROOT", "PLUGIN_DATA")

_TEXT = {"type": "string", "description": "be a string"}
_SOME_TEXT = {"type": "string", "minLength": 1, "description": "be a string that is not empty"}
_OBJECT = {"type": "object", "description": "be an object"}
_TEXTS = {"type": "array", "items": _TEXT, "description": "be an array of strings"}
_TABLE = {"type": "object", "additionalProperties": _TEXT, "description": "be an object of strings"}


def _closed(section: str, required: Schema, **optional: Schema) -> Schema:
    return {
        "$comment": section,
        "description": "be an object",
        "type": "object",
        "required": [*required],
        "properties": required | optional,
        "additionalProperties": False,
    }


_NAME = {
    "$comment": "5.5",
    "description": "be 1 to 64 of a-z, 0-9, `-` and `.`, start and end with a letter or digit, "
    "and hold no `--` or `..`",
    "type": "string",
    "minLength": 1,
    "maxLength": 64,
    "not": {"pattern": r"[^a-z0-9.-]|^[.-]|[.-]$|--|\.\."},
}
_CWD = {
    "description": "start with `./`, or be `${PLUGIN_ROOT}` or `${PLUGIN_DATA}`, alone or followed by `/`",
    "type": "string",
    "anyOf": [
        {"enum": [f"${{{name}}}" for name in RESERVED]},
        {"pattern": r"^(\.|\$\{PLUGIN_(ROOT|DATA)\})/"},
    ],
}
_UNSET = {"$comment": "9.2", "description": "be left out, since the client sets it", "not": {}}

SCHEMAS: dict[str, Schema] = {
    "manifest": _closed(
        "5.2",
        {"$schema": {"const": MANIFEST_ID, "description": f'be "{MANIFEST_ID}"'}, "name": _NAME},
        **dict.fromkeys(("version", "description", "homepage", "repository", "license"), _TEXT),
        keywords=_TEXTS,
        author=_closed("5.4", {}, name=_TEXT, email=_TEXT, url=_TEXT),
        extensions={**_OBJECT, "additionalProperties": _OBJECT},
    ),
    # Its entries are left open, since each one stands or falls by itself.
    "mcp": _closed(
        "7.2.1",
        {
            "$schema": {"const": MCP_ID, "description": f'be "{MCP_ID}", the version of plugin.json'},
            "mcpServers": _OBJECT,
        },
    ),
    "stdio": _closed(
        "7.2.1",
        {"type": {"const": "stdio"}, "command": _SOME_TEXT},
        args=_TEXTS,
        env={**_TABLE, "properties": dict.fromkeys(RESERVED, _UNSET)},
        cwd=_CWD,
    ),
    **{
        transport: _closed("7.2.1", {"type": {"const": transport}, "url": _SOME_TEXT}, headers=_TABLE)
        for transport in ("streamable-http", "sse")
    },
}


def violations(name: str, value: object) -> list[Fault]:
    """One for each place in `value` that breaks the schema of that name."""
    try:
        _compiled(name)(value)
    except fastjsonschema.JsonSchemaException:
        return list(dict.fromkeys(_explained(SCHEMAS[name], value)))
    return []


def nearest_field(schema: Schema, field: str) -> str | None:
    return next(iter(get_close_matches(field, schema["properties"], n=1, cutoff=0.75)), None)


@cache
def _compiled(name: str) -> Callable[[object], object]:
    validate: Callable[[object], object] = fastjsonschema.compile(SCHEMAS[name])
    return validate


def _explained(schema: Schema, value: object) -> Iterator[Fault]:
    from jsonschema import Draft7Validator  # slow to import, but it finds every fault and not just the first

    for error in Draft7Validator(schema).iter_errors(value):
        rule: Any = error.schema
        found: Any = error.instance
        pointer, section = tuple(error.path), rule.get("$comment", schema["$comment"])
        if error.validator == "required":
            for field in (field for field in rule["required"] if field not in found):
                fix = f"add it; it must {rule['properties'][field]['description']}"
                yield Fault(f"{_named((*pointer, field))} is missing", fix, section, pointer)
        elif error.validator == "additionalProperties":
            for field in (field for field in found if field not in rule["properties"]):
                near, known = nearest_field(rule, field), ", ".join(rule["properties"])
                fix = f"write `{near}`" if near else f"remove it; the fields here are {known}"
                yield Fault(f"{_named((*pointer, field))} is not allowed", fix, section, (*pointer, field))
        else:
            # Only these are shown, since a value under `env` or `headers` may be a secret.
            is_shown = isinstance(found, str) and pointer in (("$schema",), ("name",), ("cwd",))
            message = f"{_named(pointer)} is not valid{f': {quoted(found)}' if is_shown else ''}"
            yield Fault(message, f"it must {rule['description']}", section, pointer)


def _named(pointer: Pointer) -> str:
    return quoted(".".join(map(str, pointer)))
