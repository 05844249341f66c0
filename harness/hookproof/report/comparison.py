"""The table of a plugin's handlers against its hosts, as text."""

from collections.abc import Iterator

from hookproof.common.words import counted, excerpt
from hookproof.model.comparison import Comparison, Row
from hookproof.report.terminal import visible

_MOST_ROWS = 12  # beyond that, those that work everywhere are only counted
_LONGEST_NAME = 40


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    rows = comparison.rows
    if len(rows) > _MOST_ROWS:
        rows = [row for row in rows if any(cell.standing != "works" for cell in row.cells.values())]
    table = [["Handler", *comparison.surfaces]]
    table += ([_label(row), *(cell.standing for cell in row.cells.values())] for row in rows)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield from ("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)
    if hidden := len(comparison.rows) - len(rows):
        yield f"Not listed: {counted(hidden, 'handler')} that every host runs alike."
    if notes := [note for row in rows for note in _notes(row)]:
        yield from ("", *notes)


def _label(row: Row) -> str:
    return visible(f"{row.event} {excerpt(row.name, _LONGEST_NAME)}")


def _notes(row: Row) -> Iterator[str]:
    for surface, cell in row.cells.items():
        if cell.standing == "differs":
            yield f"{_label(row)} on {surface}: {visible(cell.how)}."
