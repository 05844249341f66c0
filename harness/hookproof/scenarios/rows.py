"""`each`: a step over a table. Every row makes a scenario of its own, so that none sees another's state."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.words import excerpt
from hookproof.scenarios.validation import refusal

Spec = Mapping[str, Any]
PlacedStep = tuple[Spec, Pointer, str]  # with its title


def rows_of(document: Document, specs: Sequence[Spec], at: Pointer) -> Iterator[tuple[int, list[PlacedStep]]]:
    """The steps for each row, by its number. Without a table they come once, as row 0."""
    steps: list[PlacedStep] = [(spec, (*at, n), f"Step {n + 1}") for n, spec in enumerate(specs)]
    tables = [index for index, spec in enumerate(specs) if "each" in spec]
    if len(tables) > 1:
        raise refusal(document, (*at, tables[1], "each"), "only one step of a scenario may have `each`")
    if not tables:
        yield 0, steps
    for index in tables:
        spec, place, title = steps[index]
        for number, row in enumerate(spec["each"], 1):
            if "each" in row:
                raise refusal(document, (*place, "each", number - 1, "each"), "a row cannot have `each`")
            given = ", ".join(f"{key}={value}" for key, value in row.get("with", {}).items())
            named = f"{title}, row {number}" + (f" with {excerpt(given, 80)}" if given else "")
            own = (_completed(spec, row), (*place, "each", number - 1), named)
            others = [(s, p, f"{t}, for row {number}") for s, p, t in steps]
            yield number, [*others[:index], own, *others[index + 1 :]]


def _completed(step: Spec, row: Spec) -> Spec:
    """Under `with` and `expect`, a row replaces only the keys that it names."""
    whole = {key: value for key, value in {**step, **row}.items() if key != "each"}
    for key in {"with", "expect"} & step.keys() & row.keys():
        shared, own = ({"outcome": v} if isinstance(v, str) else v for v in (step[key], row[key]))
        whole[key] = {**shared, **own}
    return whole
