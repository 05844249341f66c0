"""Walk a JSON Schema, and recognise the plain ones without the cost of a meta-schema."""

from collections.abc import Callable, Iterator
from typing import Any

from hookproof.hosts.mcp.record import Json

_HOLD_ONE = ("items", "additionalProperties", "contains", "not", "if", "then", "else", "propertyNames")
_HOLD_A_LIST = ("allOf", "anyOf", "oneOf", "prefixItems", "items")
_HOLD_A_TABLE = ("properties", "patternProperties", "$defs", "definitions")
_DEEPEST = 50
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_DIALECTS = ("http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema")


def parts_of(schema: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Json]]:
    """The schema and all that it holds, each with its dotted path."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return
    yield path.lstrip("."), schema
    for key, value in schema.items():
        if key in _HOLD_A_TABLE and isinstance(value, dict):
            children = [(f"{key}.{name}", child) for name, child in value.items()]
        elif key in _HOLD_A_LIST and isinstance(value, list):
            children = [(f"{key}.{index}", child) for index, child in enumerate(value)]
        else:
            children = [(key, value)] if key in _HOLD_ONE else []
        for step, child in children:
            yield from parts_of(child, f"{path}.{step}", depth + 1)


def is_plain(schema: Any, depth: int = 0) -> bool:
    """True only of a schema that is valid in both draft 7 and 2020-12. False says nothing."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return isinstance(schema, bool)
    for key, value in schema.items():
        if key in _HOLD_ONE:
            fits = is_plain(value, depth + 1)
        elif key in _HOLD_A_TABLE:
            fits = isinstance(value, dict) and all(is_plain(child, depth + 1) for child in value.values())
        elif key in _HOLD_A_LIST:
            fits = (
                isinstance(value, list) and bool(value) and all(is_plain(child, depth + 1) for child in value)
            )
        else:
            fits = key in _PLAIN and _PLAIN[key](value)
        if not fits:
            return False
    return True


def _are_names(value: Any) -> bool:
    return (
        isinstance(value, list) and all(isinstance(v, str) for v in value) and len(set(value)) == len(value)
    )


_PLAIN: dict[str, Callable[[Any], bool]] = {
    "$schema": lambda value: value in _DIALECTS,
    "type": lambda value: (
        value in _TYPES or (_are_names(value) and bool(value) and set(value) <= set(_TYPES))
    ),
    "required": _are_names,
    "enum": lambda value: _are_names(value) and bool(value),
    **dict.fromkeys(("default", "const"), lambda _: True),
    **dict.fromkeys(
        ("title", "description", "format", "pattern", "$ref"), lambda value: isinstance(value, str)
    ),
    **dict.fromkeys(
        ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
        lambda value: type(value) in (int, float),
    ),
    **dict.fromkeys(
        ("minLength", "maxLength", "minItems", "maxItems"), lambda value: type(value) is int and value >= 0
    ),
}
