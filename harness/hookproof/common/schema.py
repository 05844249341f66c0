"""Validate a value against a JSON Schema and say what is wrong in plain words."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import fastjsonschema

from hookproof.common.documents import Pointer
from hookproof.common.lazy import lazy
from hookproof.common.words import excerpt, suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError


@dataclass(frozen=True)
class Violation:
    pointer: Pointer
    message: str

    @classmethod
    def at(cls, pointer: Pointer, complaint: str) -> "Violation":
        subject = f"`{'.'.join(map(str, pointer))}`" if pointer else "it"
        return cls(pointer, f"{subject} {complaint}")


class Schema:
    """A subschema's `description` completes the sentence "it must ...", for rules that have no plain name."""

    def __init__(self, definition: Mapping[str, Any]) -> None:
        self.definition = definition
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
        compiled: Callable[[object], object] = fastjsonschema.compile(dict(self.definition))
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

        for error in Draft7Validator(self.definition).iter_errors(value):
            pointer, schema = (*at, *error.absolute_path), cast(Any, error.schema)
            if error.validator == "additionalProperties" and "patternProperties" not in schema:
                known = schema.get("properties", {})
                for key in (key for key in cast(Any, error.instance) if key not in known):
                    yield Violation.at((*pointer, key), f"is an unknown key{suggestion(key, known)}")
            else:
                yield Violation.at(pointer, _complaint(error))


def _complaint(error: "ValidationError") -> str:
    rule: Any = error.validator_value
    value: Any = error.instance
    found = excerpt(json.dumps(value, ensure_ascii=False, default=str), 60)
    if error.validator == "required":
        return "lacks " + " and ".join(f"`{key}`" for key in rule if key not in value)
    if isinstance(error.schema, Mapping) and "description" in error.schema:
        return f"must {error.schema['description']}, not {found}"
    if error.validator == "type":
        kinds = [rule] if isinstance(rule, str) else rule
        return f"must be {' or '.join(('an ' if k[0] in 'aoi' else 'a ') + k for k in kinds)}, not {found}"
    if error.validator in ("enum", "const"):
        allowed = rule if error.validator == "enum" else [rule]
        return f"must be {' or '.join(map(json.dumps, allowed))}, not {found}"
    return f"is invalid: {excerpt(error.message)}"
