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

from hookproof.common.schema import format_checker
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import Json
from hookproof_contracts.mcp.formats import OF_OUTPUT
from hookproof_contracts.mcp.schema_parts import parts_of

_COMPILED = re.compile(r"https?://json-schema\.org/(draft/(2020-12|2019-09)|draft-0[67])/schema#?")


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


def why_uncompilable(schema: Json) -> str | None:
    """Why the official TypeScript client cannot check results against it. Completes "The schema ..."."""
    if "$schema" in schema and not _COMPILED.fullmatch(str(schema["$schema"])):
        return f"is in the dialect {excerpt(str(schema['$schema']), 80)}"
    parts = dict(parts_of(schema))
    used = {str(part["$ref"])[2:].replace("/", ".") for part in parts.values() if "$ref" in part}
    for path, part in parts.items():
        # A definition is compiled only if something refers to it.
        definition = re.match(r"(\$defs|definitions)\.[^.]+", path)
        is_used = not definition or definition[0] in used
        if isinstance(pattern := part.get("pattern"), str) and is_used and not _compiles(pattern):
            return f"has the `pattern` `{excerpt(pattern, 60)}`, which is no regular expression in JavaScript"
    return None


def _compiles(pattern: str) -> bool:
    from regress import Regex, RegressError

    try:
        with suppress(UnicodeError):
            Regex(pattern, "u")
    except RegressError:
        return False
    return True


def misfit(value: Any, schema: Json) -> str | None:
    """How `value` breaks a valid schema. Raises LookupError where that cannot be told."""
    validator = validators.extend(_dialect(schema), {"pattern": _pattern})  # type: ignore[no-untyped-call]
    try:
        judge = validator(schema, registry=Registry(), format_checker=format_checker(OF_OUTPUT))
        return _described(best_match(judge.iter_errors(value)))
    except (Unresolvable, RecursionError, ArithmeticError, re.error) as error:
        raise LookupError(error) from None


def _pattern(_: object, pattern: str, value: object, __: object) -> Iterator[ValidationError]:
    from regress import Regex, RegressError

    with suppress(RegressError, UnicodeError):
        if isinstance(value, str) and Regex(pattern, "u").find(value) is None:
            yield ValidationError(f"{value!r} does not match {pattern!r}")
