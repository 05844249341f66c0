"""Validate a value against a JSON Schema and say what is wrong in plain words."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import fastjsonschema

from hookproof.common.documents import Pointer
from hookproof.common.lazy import lazy
from hookproof.common.words import excerpt, suggestion

if TYPE_CHECKING:
    from jsonschema import FormatChecker, ValidationError


@dataclass(frozen=True)
class Violation:
    pointer: Pointer
    message: str
    missing: tuple[str, ...] = ()  # the required keys that the object at `pointer` lacks

    @property
    def path(self) -> Pointer:
        """To what is wrong, or to the first thing that is missing."""
        return (*self.pointer, *self.missing[:1])

    @classmethod
    def at(cls, pointer: Pointer, complaint: str, missing: tuple[str, ...] = ()) -> "Violation":
        subject = f"`{'.'.join(map(str, pointer))}`" if pointer else "it"
        return cls(pointer, f"{subject} {complaint}", missing)


class Schema:
    """A subschema's `description` completes the sentence "it must ...", for rules that have no plain name."""

    def __init__(
        self, definition: Mapping[str, Any], formats: Mapping[str, Callable[[str], bool]] | None = None
    ) -> None:
        self.definition, self._formats = definition, dict(formats or {})
        self._parts: dict[tuple[str, str], Schema] = {}

    def part(self, table: str, name: str) -> "Schema":
        """One of its `properties` or `definitions`. A part is much quicker to compile than the whole."""
        if (table, name) not in self._parts:
            shared = self.definition.get("definitions", {})
            self._parts[table, name] = Schema(
                {"allOf": [self.definition[table][name]], "definitions": shared}
            )
        return self._parts[table, name]

    @lazy
    def _acceptor(self) -> Callable[[object], object]:
        compiled: Callable[[object], object] = fastjsonschema.compile(
            dict(self.definition), formats=self._formats
        )
        return compiled

    def violations(self, value: Any, at: Pointer = ()) -> list[Violation]:
        """`at` is where the value stands in its document."""
        try:
            self._acceptor(value)
        except fastjsonschema.JsonSchemaValueException:
            return list(dict.fromkeys(self._explain(value, at)))
        return []

    def _explain(self, value: Any, at: Pointer) -> Iterator[Violation]:
        # jsonschema finds every error, but its import takes a tenth of a second: valid input never pays it.
        from jsonschema import Draft7Validator

        validator = Draft7Validator(self.definition, format_checker=format_checker(self._formats))
        for error in validator.iter_errors(value):
            pointer, schema = (*at, *error.absolute_path), cast(Any, error.schema)
            is_closed = error.validator == "additionalProperties"
            if is_closed and not schema.keys() & {"patternProperties", "description"}:
                known = schema.get("properties", {})
                for key in (key for key in cast(Any, error.instance) if key not in known):
                    yield Violation.at((*pointer, key), f"is an unknown key{suggestion(key, known)}")
            else:
                yield Violation.at(pointer, _complaint(error), _missing(error))


def format_checker(formats: Mapping[str, Callable[[str], bool]]) -> "FormatChecker":
    """One that knows only `formats`."""
    from jsonschema import FormatChecker

    def fits(check: Callable[[str], bool], value: object) -> bool:
        return not isinstance(value, str) or check(value)

    checker = FormatChecker(())
    for name, check in formats.items():
        checker.checks(name)(partial(fits, check))
    return checker


def _missing(error: "ValidationError") -> tuple[str, ...]:
    rule: Any = error.validator_value
    value: Any = error.instance
    return tuple(key for key in rule if key not in value) if error.validator == "required" else ()


def _complaint(error: "ValidationError") -> str:
    rule: Any = error.validator_value
    value: Any = error.instance
    found = excerpt(json.dumps(value, ensure_ascii=False, default=str), 60)
    if error.validator == "required":
        return "lacks " + " and ".join(f"`{key}`" for key in _missing(error))
    if isinstance(error.schema, Mapping) and "description" in error.schema:
        return f"must {error.schema['description']}, not {found}"
    if error.validator == "type":
        kinds = [rule] if isinstance(rule, str) else rule
        return f"must be {' or '.join(('an ' if k[0] in 'aoi' else 'a ') + k for k in kinds)}, not {found}"
    if error.validator in ("enum", "const"):
        allowed = rule if error.validator == "enum" else [rule]
        return f"must be {' or '.join(map(json.dumps, allowed))}, not {found}"
    return f"is invalid: {excerpt(error.message)}"
