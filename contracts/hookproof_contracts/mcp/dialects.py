"""JSON Schema as tools use it. Nothing is fetched, and patterns are JavaScript's."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import Json


def _dialect(schema: Json) -> Any:
    named = {"$schema": str(schema.get("$schema", ""))}
    with suppress(ValueError):
        return validators.validator_for(named, default=Draft202012Validator)
    return Draft202012Validator


@cache
def _judge_of_schemas(dialect: Any) -> Any:
    return dialect(dialect.META_SCHEMA)


def _described(error: ValidationError | None) -> str | None:
    if error is None:
        return None
    path = ".".join(map(str, error.absolute_path))
    return f"{f'at `{path}`, ' if path else ''}{excerpt(error.message, 140)}"


def flaw_in(schema: Json, dialect: Any = None) -> str | None:
    """Why it is not a schema in its own dialect, which is 2020-12 unless it names another."""
    try:
        return _described(best_match(_judge_of_schemas(dialect or _dialect(schema)).iter_errors(schema)))
    except RecursionError:
        return "it is nested too deeply"


def flaw_in_newest(schema: Json) -> str | None:
    """For a schema of an older dialect."""
    return flaw_in(schema, Draft202012Validator) if _dialect(schema) is not Draft202012Validator else None


def misfit(value: Any, schema: Json) -> str | None:
    """How `value` breaks a valid schema. Raises LookupError where that cannot be told."""
    validator = validators.extend(_dialect(schema), {"pattern": _pattern})  # type: ignore[no-untyped-call]
    try:
        return _described(best_match(validator(schema, registry=Registry()).iter_errors(value)))
    except (Unresolvable, RecursionError, ArithmeticError, re.error) as error:
        raise LookupError(error) from None


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    from regress import Regex, RegressError

    with suppress(RegressError, UnicodeError):
        if isinstance(value, str) and Regex(pattern, "u").find(value) is None:
            yield ValidationError(f"{value!r} does not match {pattern!r}")
