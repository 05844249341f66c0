"""Validate a value against a JSON Schema and say what is wrong in plain words."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import fastjsonschema

from hookproof.common.documents import Pointer
from hookproof.common.lazy import lazy
from hookproof.common.words import excerpt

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


class Schema:
    """A subschema's `description` completes the sentence "it must ...", for rules that have no plain name."""

    def __init__(
        self, definition: Mapping[str, Any], formats: Mapping[str, Callable[[str], bool]] | None = None
    ) -> None:
        self.definition, self._formats = definition, dict(formats or {})

    @lazy
    def _acceptor(self) -> Callable[[object], object]:
        compiled: Callable[[object], object] = fastjsonschema.compile(
            dict(self.definition), formats=self._formats
        )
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

        validator = Draft7Validator(self.definition, format_checker=format_checker(self._formats))
        for error in validator.iter_errors(value):
            pointer = tuple(error.absolute_path)
            subject = f"`{'.'.join(map(str, pointer))}`" if pointer else "it"
            yield Violation(pointer, f"{subject} {_complaint(error)}", _missing(error))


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
