"""Hold a tool's input to its `input_schema`. Nothing is fetched, and patterns are JavaScript's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from regress import Regex, RegressError

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.wire_types import compact_json


def schema_problem(schema: Any) -> str | None:
    """Completes "The schema ..."."""
    if not isinstance(schema, dict):
        return "is not a table"
    try:
        compact_json(schema)
        _dialect(schema).check_schema(schema, format_checker=None)
    except SchemaError as error:
        return f"is not JSON Schema: {_described(error)}"
    except (TypeError, ValueError, RecursionError) as error:
        return f"cannot be written as JSON: {error}"
    return None


class InputCheck:
    def __init__(self, schema: dict[str, Any]) -> None:
        dialect = validators.extend(_dialect(schema), {"pattern": _matches})  # type: ignore[no-untyped-call]
        self._validator = dialect(schema, registry=Registry())

    def misfit(self, value: Any) -> str | None:
        try:
            error = best_match(self._validator.iter_errors(value))
        except (Unresolvable, RecursionError, ArithmeticError, re.error) as reason:
            raise BrokenPlugin(
                "schema", f"its `input_schema` cannot be applied: {str(reason)[:200]}"
            ) from None
        return _described(error) if error else None


def _dialect(schema: dict[str, Any]) -> Any:
    return validators.validator_for({"$schema": str(schema.get("$schema"))}, default=Draft202012Validator)


def _described(error: ValidationError | SchemaError) -> str:
    message = error.message if len(error.message) < 200 else f"{error.message[:80]}...{error.message[-80:]}"
    return f"at {error.json_path}, {message}" if error.absolute_path else message


def _matches(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    with suppress(RegressError):
        if isinstance(value, str) and not Regex(pattern, "u").find(value):
            yield ValidationError(f"{value!r} does not match {pattern!r}")
