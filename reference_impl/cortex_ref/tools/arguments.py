"""From what a client sent to what a tool runs on. Messages name the argument and never repeat its value."""

import json
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from cortex_ref.memory.errors import Invalid
from cortex_ref.memory.fields import Fields, Record
from cortex_ref.memory.ids import Ids
from cortex_ref.privacy import redact
from cortex_ref.tools.declare import Argument, object_schema


def prepared(declared: dict[str, Argument], sent: Fields, ids: Ids) -> Record:
    """Checked and redacted, with defaults filled in and each id turned into its row. A null is left out."""
    try:
        json.dumps(sent, ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise Invalid("the arguments hold an unpaired surrogate, or a number that is not finite") from None
    given = _without_nulls(declared, sent)
    errors = Draft202012Validator(object_schema(declared, ids.are_public)).iter_errors(given)
    if problems := list(dict.fromkeys(map(_explained, errors))):
        raise Invalid("; ".join(problems[:10]))
    return _completed(declared, given, ids)


def _without_nulls(declared: dict[str, Argument], sent: Fields) -> Record:
    given = {name: value for name, value in sent.items() if value is not None}
    for name, argument in declared.items():
        if argument.fields and isinstance(given.get(name), dict):
            given[name] = _without_nulls(argument.fields, given[name])
    return given


def _completed(declared: dict[str, Argument], given: Fields, ids: Ids) -> Record:
    values = {}
    for name, argument in declared.items():
        value = given.get(name)
        if argument.is_redacted and not argument.fields:
            value = _redacted(value)
        if "default" in argument.schema and value in (None, ""):
            value = argument.schema["default"]
        if value is None:
            continue
        if argument.names:
            value = next(iter(value.values())) if argument.names == "reference" else value
            value = ids.row(value if ids.are_public else int(value))
        elif argument.fields:
            value = _completed(argument.fields, value, ids)
        elif argument.schema.get("type") == "integer":  # which 3.0 is, to JSON Schema
            value = int(min(value, argument.lowered_to or value))
        values[name] = value
    return values


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {redact(key): _redacted(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _explained(error: ValidationError) -> str:
    schema: Any = error.schema
    sent: Any = error.instance
    path = [str(part) for part in error.absolute_path]
    name, wanted = ".".join(path), error.validator_value
    if error.validator == "required":
        missing = [".".join([*path, key]) for key in schema["required"] if key not in sent]
        return f"{' and '.join(missing)} must be given"
    if error.validator == "additionalProperties":
        known = schema["properties"]
        unknown = next(key for key in sent if key not in known)
        return f"{name or 'this tool'} takes no {unknown[:60]!r}; it takes {', '.join(known) or 'nothing'}"
    if "pattern" in schema:
        return f"{name} must be a UUID"
    rule = {"enum": "one of", "minimum": "at least", "maximum": "at most"}.get(
        str(error.validator), "of type"
    )
    return f"{name} must be {rule} {', '.join(wanted) if isinstance(wanted, list) else wanted}"
