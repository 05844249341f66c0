"""Keep a report short: one fault is one finding, however many runs met it."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from hookproof import Finding, NotExercised

# What makes two findings one.
SAME_LINE = attrgetter("file", "line")
SAME_LINE_AND_FIX = attrgetter("file", "line", "fix")
SAME_FILE_AND_FIX = attrgetter("file", "fix")


def first_at_each_place(
    findings: Iterable[Finding], same: Callable[[Finding], object] = SAME_LINE_AND_FIX
) -> Iterator[Finding]:
    """One at its contract's own level outranks an earlier one with another status."""
    chosen: dict[object, Finding] = {}
    try:
        for finding in findings:
            if (key := same(finding)) not in chosen or (chosen[key].status and not finding.status):
                chosen[key] = finding
    except NotExercised:  # a fault that kept every hook from starting is still a finding
        if not chosen:
            raise
    return iter(chosen.values())
