"""Validate a value against a JSON Schema and say what is wrong in plain words."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import fastjsonschema

from hookproof.common.documents import Pointer
from hookproof.common.lazy import lazy
from hookproof.common.words import excerpt

if TYPE_CHECKING:
    from jsonschema import ValidationError


@dataclass(frozen=True)
class Violation:
    pointer: Pointer
    message: str


class Schema:
    """A subschema's `description` completes the sentence "it must ...", for rules that have no plain name."""

    def __init__(self, definition: Mapping[str, Any]) -> None:
        self.definition = definition

    @lazy
    def _acceptor(self) -> Callable[[object], object]:
        compiled: Callable[[object], object] = fastjsonschema.compile(dict(self.definition))
        return compiled

    def violations(self, value: Any) -> list[Violation]:
        try:
            self._acceptor(value)
        except fastjsonschema.JsonSchemaValueException:
            return list(dict.fromkeys(self._explain(value)))
        return []

    def _explain(self, value: Any) -> Iterator[Violation]:
        # jsonschema finds every error, but its import takes a tenth of a second: valid input never pays it.
        from jsonschema import Draft7Validator

        for error in Draft7Validator(self.definition).iter_errors(value):
            pointer = tuple(error.absolute_path)
            subject = f"`{'.'.join(map(str, pointer))}`" if pointer else "it"
            yield Violation(pointer, f"{subject} {_complaint(error)}")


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
