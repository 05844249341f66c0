"""Which lines of a plugin's own code ran."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

Lines = Mapping[str, frozenset[int]]  # by file, named as in a finding


@dataclass(frozen=True)
class Coverage:
    lines: Lines = field(default_factory=dict)  # those that could run, in each file that can be measured
    covered: Lines = field(default_factory=dict)  # it may hold more than `lines`
    unmeasured: Mapping[str, str] = field(default_factory=dict)  # by file, why; completes "..., since"

    def __or__(self, other: "Coverage") -> "Coverage":
        """A file that one could not measure is measured only if the other saw some of it run."""
        covered = _united(self.covered, other.covered)
        unmeasured = {**self.unmeasured, **other.unmeasured}
        rest = {file: why for file, why in unmeasured.items() if not covered.get(file)}
        lines = {file: lines for file, lines in _united(self.lines, other.lines).items() if file not in rest}
        return Coverage(lines, covered, rest)

    def ran(self, file: str) -> list[int]:
        return sorted(self.lines[file] & self.covered.get(file, frozenset()))

    def missed(self, file: str) -> list[int]:
        return sorted(self.lines[file] - self.covered.get(file, frozenset()))

    def missed_ranges(self, file: str) -> str:
        """Such as "4-9, 12". A range goes on over lines that hold no code."""
        missed = set(self.missed(file))
        groups = (
            list(group)
            for is_missed, group in groupby(sorted(self.lines[file]), missed.__contains__)
            if is_missed
        )
        return ", ".join(f"{group[0]}-{group[-1]}" if group[1:] else str(group[0]) for group in groups)

    @property
    def counts(self) -> tuple[int, int]:
        """Of the lines that ran, and of all."""
        return sum(len(self.ran(file)) for file in self.lines), sum(map(len, self.lines.values()))


def _united(first: Lines, second: Lines) -> Lines:
    return {file: first.get(file, frozenset()) | second.get(file, frozenset()) for file in {*first, *second}}
