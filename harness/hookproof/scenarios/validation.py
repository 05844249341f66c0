"""Hold a scenario document to its JSON Schema, and word the first mistake."""

import json
from functools import cache
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from hookproof.common.documents import Document, Pointer
from hookproof.common.words import closest, excerpt
from hookproof.model.errors import UsageError
from hookproof_fixtures import ROOT

SCHEMA_FILE = ROOT / "schemas/scenario.json"
FORMAT = 1
_SYNONYMS = {
    **dict.fromkeys(("blocked", "block", "deny"), "denied"),
    **dict.fromkeys(("args", "arguments", "input", "fields"), "with"),
    **dict.fromkeys(("context", "output"), "model"),
    **dict.fromkeys(("status", "exit_code", "returncode"), "exit"),
    "symlink": "link",
    "script": "run",
    "rows": "each",
    "body": "text",
    "code": "exit",
    "count": "times",
    "url": "to",
}
_KINDS = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping",
}


@cache
def _validator() -> Draft7Validator:
    return Draft7Validator(json.loads(SCHEMA_FILE.read_bytes()))


def outcomes() -> list[str]:
    return list(_untyped(_validator().schema)["definitions"]["expect"]["then"]["enum"])


def refusal(document: Document, at: Pointer, message: str) -> UsageError:
    """A document that was built in Python has no file."""
    place = f"{document.file}:{document.line(at)}: " if document.file else ""
    return UsageError(place + message)


def hint(name: str, known: Any) -> str:
    near = _SYNONYMS[name] if _SYNONYMS.get(name) in known else closest(name, known, 0.7)
    return f"did you mean `{near}`?" if near else f"there are: {', '.join(known) or 'none'}"


def validate(document: Document) -> None:
    value = document.value
    if isinstance(value, dict) and type(version := value.get("format")) is int and version > FORMAT:
        raise refusal(document, ("format",), f"format {version} needs a newer hookproof; this reads {FORMAT}")
    if not isinstance(value, dict):
        raise refusal(document, (), "a scenario file starts with `scenarios:`")
    mistakes = [(error, *_worded(error)) for error in _validator().iter_errors(value)]
    # A misspelled key also leaves a required one missing, and is the better thing to say.
    mistakes.sort(key=lambda found: (found[0].validator == "required", document.line(found[1])))
    for _, at, message in mistakes:
        raise refusal(document, at, message)


def mistakes_in_part(value: object, schema: dict[str, Any], at: Pointer) -> list[tuple[Pointer, str]]:
    """For a part whose schema comes from elsewhere. That may refer to our definitions."""
    validator = Draft7Validator({**schema, "definitions": _untyped(_validator().schema)["definitions"]})
    errors = sorted(validator.iter_errors(value), key=lambda error: error.validator == "required")
    return [((*at, *place), message) for place, message in map(_worded, errors)]


def _worded(error: ValidationError) -> tuple[Pointer, str]:
    at, rule, value = tuple(error.absolute_path), _untyped(error.validator_value), _untyped(error.instance)
    schema = _untyped(error.schema)
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return (*at, key), f"unknown key `{key}` ({hint(key, schema['properties'])})"
    if "propertyNames" in error.absolute_schema_path:
        return (*at, value), f"`{value}` {schema.get('patternErrorMessage', 'must not be empty')}"
    name = next((f"`{key}`" for key in reversed(at) if isinstance(key, str)), "the file")
    subject = f"an entry of {name}" if at and isinstance(at[-1], int) else name
    found = "nothing" if value is None else excerpt(json.dumps(value, ensure_ascii=False), 60)
    match error.validator:
        case "required":
            return at, f"{subject} lacks `{next(key for key in rule if key not in value)}`"
        case "enum" if str(value) in map(str, rule):
            return at, f"{subject} must be {value}, without quotes"
        case "enum":
            return at, f"{subject} cannot be {found} ({hint(str(value), list(map(str, rule)))})"
        case "type":
            kinds = " or ".join(_KINDS[kind] for kind in ([rule] if isinstance(rule, str) else rule))
            return at, f"{subject} {schema.get('patternErrorMessage', f'must be {kinds}')}, not {found}"
        case "pattern":
            return at, f"{subject} {schema['patternErrorMessage']}, not {found}"
        case "minLength" | "minItems" | "minProperties":
            return at, f"{subject} must not be empty"
        case "maxItems":
            return at, f"{subject} may have at most {rule} entries"
    return at, f"{subject} is out of range: {error.message}"


def _untyped(value: object) -> Any:
    return value
