"""Arguments made from a tool's schema."""

import math
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from hookproof.hosts.mcp.record import Json, member

_DEEPEST = 6
_LONGEST = 1000
MOST_EDGES = 32
_TEXT = "hookproof"
# `.invalid` names no real host.
_FORMATS = {
    **dict.fromkeys(("uri", "url", "uri-reference", "iri"), "https://example.invalid/"),
    "date": "2026-01-02",
    "date-time": "2026-01-02T03:04:05Z",
    "time": "03:04:05Z",
    "duration": "PT1S",
    "email": "user@example.invalid",
    "hostname": "example.invalid",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_WRONG: dict[str, Any] = {"string": {"not": "text"}, "array": 7, "object": 7}
_WRONG |= dict.fromkeys(("integer", "number", "boolean"), ("not a scalar",))


class _Style(NamedTuple):
    optional: bool = False  # whether optional fields are given
    text: str | None = None  # for every string that may be anything


_PLAIN = _Style()
_VARIED = {
    "every optional field": _Style(True),
    "non-ASCII text": _Style(True, "naïve café 世界 🌍"),
    "quotes and line breaks": _Style(True, 'a "quoted" back\\slash,\n\ta second line: 100%s'),
    "empty values": _Style(True, ""),
    # More than a pipe holds, and less than one argument of a command may.
    "large text": _Style(True, f"{_TEXT} " * 10_000),
}


def good_arguments(schema: Json) -> Json:
    """What is required. A number with a default is sent too, and small, since it may be a duration."""
    made = _value({**schema, "type": "object"}, schema, 0, "")
    return made if isinstance(made, dict) else {}


def varied_arguments(schema: Json) -> dict[str, Json]:
    """Harder ones than `good_arguments`, by what is hard about each. Not all need fit the schema."""
    root = {**schema, "type": "object"}
    made = {label: _value(root, schema, 0, "", style) for label, style in _VARIED.items()}
    return {label: arguments for label, arguments in made.items() if isinstance(arguments, dict)}


def edge_arguments(schema: Json) -> Iterator[tuple[str, Json]]:
    """`good_arguments` with one field at a choice, zero or a bound, and its name. Not all need fit."""
    return _edges({**schema, "type": "object"}, schema, 0, "")


def bad_arguments(schema: Json) -> Iterator[Json]:
    """With nothing of what is required, and with one value of the wrong type."""
    good, properties = good_arguments(schema), member(schema, "properties")
    if _required(schema):
        yield {}
    for name in dict.fromkeys([*good, *properties]):
        if (kind := str(member(properties, name).get("type"))) in _WRONG:
            yield {**good, name: _WRONG[kind]}
            return


def follow(root: Json, reference: str) -> Any:
    """What a `$ref` such as `#/$defs/Item` points to, or None."""
    from urllib.parse import unquote

    value: Any = root
    for step in unquote(reference).split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        table = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        value = table.get(key) if isinstance(table, dict) else None
    return value


def _required(schema: Json) -> list[str]:
    return [name for name in _list(schema, "required") if isinstance(name, str)]


def _list(schema: Json, key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []


def _bound(schema: Json, key: str, otherwise: float) -> float:
    value = schema.get(key)
    return (
        value
        if isinstance(value, int | float) and type(value) is not bool and abs(value) < 1e18
        else otherwise
    )


def _flattened(schema: Any, root: Json, depth: int) -> Json:
    """With its `$ref`, `allOf` and first alternative merged in."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return {}
    parts = [follow(root, ref)] if isinstance(ref := schema.get("$ref"), str) and ref.startswith("#") else []
    choices = [c for key in ("anyOf", "oneOf") for c in _list(schema, key) if c != {"type": "null"}]
    merged = dict(schema)
    for part in (
        _flattened(part, root, depth + 1) for part in (*parts, *_list(schema, "allOf")[:4], *choices[:1])
    ):
        properties = member(part, "properties") | member(merged, "properties")
        merged = {**part, **merged, "required": _required(merged) + _required(part)}
        merged |= {"properties": properties} if properties else {}
    return merged


def _value(given: Any, root: Json, depth: int, name: str, style: _Style = _PLAIN) -> Any:
    schema = _flattened(given, root, 0)
    kinds = [kind for kind in _list(schema, "type") if kind != "null"] or [schema.get("type")]
    kind = kinds[0] or ("object" if "properties" in schema else "array" if "items" in schema else "string")
    if "const" in schema:
        return schema["const"]
    is_free = kind == "string" and not {"enum", "format", "pattern"} & schema.keys()
    if style.text is not None and is_free and name.lower() not in _FORMATS:
        return _fitted(style.text, schema, len(style.text) + _LONGEST)
    if choices := _list(schema, "enum") or _list(schema, "examples"):
        return choices[0]
    if kind in ("integer", "number"):
        return _number(schema)
    if schema.get("default") is not None:
        return schema["default"]
    if kind == "object":
        properties = member(schema, "properties") if depth < _DEEPEST else {}
        sized = [key for key in properties if type(member(properties, key).get("default")) in (int, float)]
        more = properties if style.optional and depth < 2 else sized
        wanted = dict.fromkeys([*_required(schema), *more]) if depth < _DEEPEST else {}
        return {key: _value(properties.get(key), root, depth + 1, key, style) for key in wanted}
    if kind == "array":
        if fixed := _list(schema, "prefixItems") or _list(schema, "items"):
            return [_value(item, root, depth + 1, name, style) for item in fixed if depth < _DEEPEST]
        is_filled = depth < 3 and style.text != ""
        size = min(max(_bound(schema, "minItems", 0), is_filled), _bound(schema, "maxItems", 10), 10)
        return (
            [_value(schema.get("items"), root, depth + 1, name, style)] * int(size)
            if size and depth < _DEEPEST
            else []
        )
    return None if kind == "null" else False if kind == "boolean" else _text(schema, name)


def _edges(given: Any, root: Json, depth: int, path: str) -> Iterator[tuple[str, Any]]:
    schema = _flattened(given, root, 0)
    kinds = _list(schema, "type") or [schema.get("type")]
    options = [_flattened(each, root, 0) for key in ("anyOf", "oneOf") for each in _list(schema, key)]
    choices = [
        choice
        for each in (schema, *options)
        for choice in ([each["const"]] if "const" in each else _list(each, "enum")[:MOST_EDGES])
    ]
    if choices or "boolean" in kinds:
        yield from ((path, choice) for choice in choices or (True, False))
    elif "integer" in kinds or "number" in kinds:
        yield from ((path, number) for number in _extremes(schema))
    elif depth < 3 and "items" in schema:
        usual = _value(schema, root, depth, path)
        rest = usual[1:] if isinstance(usual, list) else []
        yield from ((at, [item, *rest]) for at, item in _edges(schema["items"], root, depth + 1, path))
    elif depth < 3 and isinstance(usual := _value(schema, root, depth, path), dict):
        fields = [
            [(at, {**usual, key: value}) for at, value in _edges(field, root, depth + 1, f"{path}.{key}")]
            for key, field in list(member(schema, "properties").items())[:MOST_EDGES]
        ]
        # The fields take turns, so that a long enum does not crowd out the others.
        yield from list(filter(None, chain.from_iterable(zip_longest(*fields))))[: 4 * MOST_EDGES]


def _extremes(schema: Json) -> list[float]:
    """A whole number is written as one, though a schema may say 0.0."""
    above, below = _bound(schema, "exclusiveMinimum", -1), _bound(schema, "exclusiveMaximum", 1)
    ends = (math.floor(above) + 1, _bound(schema, "minimum", 0), _bound(schema, "maximum", 0))
    numbers = dict.fromkeys((0, *ends, math.ceil(below) - 1))
    return [int(number) if number == int(number) else number for number in numbers]


def _number(schema: Json) -> float:
    above, below = _bound(schema, "exclusiveMinimum", -math.inf), _bound(schema, "exclusiveMaximum", math.inf)
    low, high = max(_bound(schema, "minimum", above), above), min(_bound(schema, "maximum", below), below)
    step = _bound(schema, "multipleOf", 1)
    step = step if step > 1e-9 else 1
    near = math.ceil(min(max(1, low), high) / step) * step
    candidates = (near, near + step, near - step, (low + high) / 2)
    return next((value for value in candidates if low <= value <= high and above < value < below), near)


def _text(schema: Json, name: str) -> str:
    if text := _FORMATS.get(str(schema.get("format", name.lower()))):
        return text
    return _fitted(_TEXT, schema, _LONGEST)


def _fitted(text: str, schema: Json, longest: int) -> str:
    shortest = int(min(_bound(schema, "minLength", 0), _LONGEST))
    return text.ljust(shortest, "x")[: int(_bound(schema, "maxLength", longest))]
