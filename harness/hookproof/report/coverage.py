"""How the formats for people word coverage."""

import os
from collections.abc import Iterable, Iterator

from hookproof.common.words import counted
from hookproof.model.coverage import Coverage
from hookproof.model.results import TargetReport


def coverage_of(targets: Iterable[TargetReport]) -> Coverage:
    """By absolute path, so that a file which two targets share counts once."""
    lines: dict[str, frozenset[int]] = {}
    covered: dict[str, frozenset[int]] = {}
    unmeasured: dict[str, str] = {}
    for target in targets:
        own = target.coverage
        for table, whole in ((own.lines, lines), (own.covered, covered)):
            for file, numbers in table.items():
                path = _path_of(target, file)
                whole[path] = whole.get(path, frozenset()) | numbers
        unmeasured |= {_path_of(target, file): why for file, why in own.unmeasured.items()}
    return Coverage(lines, covered) | Coverage(unmeasured=unmeasured)


def _path_of(target: TargetReport, file: str) -> str:
    return os.path.normpath(os.path.join(target.root or "", file))


def share_that_ran(coverage: Coverage) -> str:
    """Empty where there is no code. It gives no percentage that an unmeasured file would make untrue."""
    (ran, lines), unmeasured = coverage.counts, len(coverage.unmeasured)
    if not lines:
        return "coverage could not be measured" if unmeasured else ""
    if unmeasured:
        return f"{ran} of {counted(lines, 'line')} ran, {counted(unmeasured, 'file')} not measured"
    return f"{max(100 * ran // lines, min(ran, 1))}% of {counted(lines, 'line')} ran"


def by_file(coverage: Coverage) -> Iterator[tuple[str, str]]:
    for file in sorted(coverage.lines):
        ran, missed = len(coverage.ran(file)), coverage.missed_ranges(file)
        yield (
            file,
            f"{ran} of {counted(len(coverage.lines[file]), 'line')} ran{missed and f'; missed {missed}'}",
        )
    yield from ((file, f"not measured, since {why}") for file, why in sorted(coverage.unmeasured.items()))
