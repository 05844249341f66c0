"""The inputs that a tool is given."""

from contextlib import suppress
from dataclasses import dataclass

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.input_schema import InputCheck
from cortex_ref.sdk.wire_types import compact_json
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.inputs import (
    MOST_EDGES,
    bad_arguments,
    edge_arguments,
    good_arguments,
    varied_arguments,
)
from hookproof.hosts.mcp.record import Json

_LARGE, _LARGEST = 20_000, 2_000_000  # bytes


@dataclass(frozen=True)
class ToolInput:
    label: str
    input: Json
    is_valid: bool = True
    is_edge: bool = False  # one field is at a choice, zero or a bound

    @property
    def is_large(self) -> bool:
        return len(compact_json(self.input)) > _LARGE

    def __str__(self) -> str:
        return f"{self.label}, {excerpt(compact_json(self.input).decode(), 90)}"


def cases_for(schema: Json) -> list[ToolInput]:
    """The plainest first. A made-up input that is not what it was meant to be is left out."""
    made = [
        ToolInput("its required fields", good_arguments(schema)),
        *(ToolInput(label, arguments) for label, arguments in varied_arguments(schema).items()),
        *(ToolInput("a wrong type" if bad else "no fields", bad, False) for bad in bad_arguments(schema)),
        *(ToolInput(f"another `{path[1:]}`", edge, is_edge=True) for path, edge in edge_arguments(schema)),
    ]
    check, cases = InputCheck(schema), dict[bytes, ToolInput]()
    for case in made:
        with suppress(BrokenPlugin):
            if len(text := compact_json(case.input)) < _LARGEST and case.is_valid == (
                not check.misfit(case.input)
            ):
                cases.setdefault(text, case)
    edges = [case for case in cases.values() if case.is_edge]
    return [case for case in cases.values() if not case.is_edge] + edges[:MOST_EDGES]
