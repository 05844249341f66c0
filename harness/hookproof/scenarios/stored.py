"""Hold what a named service stored to what the author expects."""

from collections.abc import Iterator, Sequence
from typing import Any

from hookproof.common.documents import Pointer
from hookproof.scenarios.named_services import Record, Stored
from hookproof.scenarios.texts import each_text, excluded, quoted, unmet
from hookproof.scenarios.written import Table
from hookproof.scenarios.yaml_file import as_text

ANY_FIELD = "text"
_MOST_SHOWN = 4


def expected_record(spec: Any) -> Table:
    return dict(spec) if isinstance(spec, dict) else {ANY_FIELD: spec}


def texts_in(wish: Table) -> Table:
    return {field: text for field, text in wish.items() if field != "times"}


def about_stored(expected: Table, stored: Stored) -> Iterator[tuple[Pointer, str]]:
    for kind, specs in expected.items():
        if not specs and stored[kind]:
            yield ("stored", kind), f"Expected no stored {kind}, but found:{_listing(stored[kind])}"
        for index, wish in enumerate(map(expected_record, specs)):
            yield from ((("stored", kind, index), said) for said in _complaints(kind, wish, stored[kind]))


def _complaints(kind: str, wish: Table, records: Sequence[Record]) -> Iterator[str]:
    texts, times = texts_in(wish), wish.get("times")
    # One record without a secret must not excuse another that has it.
    for record in records if times != 0 else ():
        for leak in (leak for field, text in texts.items() for leak in excluded(text, _texts(record, field))):
            yield f"Expected {leak} in the stored {kind}, but it is in:{_listing([record])}"
            return
    fitting = [r for r in records if not any(any(unmet(t, _texts(r, field))) for field, t in texts.items())]
    if not (fitting if times is None else len(fitting) == times):
        count = {None: "one", 0: "none"}.get(times) or f"exactly {times}"
        found = f"found {len(fitting)}:" if fitting else "found only:" if records else "there are none."
        found += _listing(fitting or records)
        yield f"Expected {count} of the stored {kind} to be like {quoted(texts)}, but {found}"


def _texts(record: Record, field: str) -> list[str]:
    value = record.get(field, "") if field != ANY_FIELD else [*record.values()]
    if not isinstance(value, list):
        return [as_text(value)]
    found: list[str] = []
    each_text(value, lambda text: found.append(text) or text)  # type: ignore[func-returns-value]
    return found


def _listing(records: Sequence[Record]) -> str:
    return "".join(f"\n  {quoted(record, 400)}" for record in records[:_MOST_SHOWN])
