"""The contracts about a target's check as a whole: what went untested, how much code ran, and its cost."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hookproof.common.words import excerpt
from hookproof.engine.config import FILE
from hookproof.model.cost import MOMENTS
from hookproof.model.errors import CouldNotTest, NotExercised
from hookproof.model.results import GATE, Finding, TargetReport, UntestedPart
from hookproof.model.suite import Suite

UNTESTED, COVERAGE, BUDGET = f"{GATE}.untested", f"{GATE}.coverage", f"{GATE}.budget"
Limits = Mapping[str, Mapping[str, float]]  # by moment, then by measure
_MOST_FILES = 3  # that a message names

# It finds no target of its own: the plan adds it to each that another suite finds.
SUITE: Suite[Any] = Suite(GATE, "hookproof", lambda _: (), lambda *_: None)


@dataclass(frozen=True)
class GateEvidence:
    report: TargetReport  # of all the target's suites together
    min_coverage: float | None
    budget: Limits

    @property
    def statuses(self) -> set[str]:
        return {result.status for result in self.report.results}


@SUITE.contract(
    UNTESTED,
    "hookproof could run every part of the plugin.",
    source="hookproof: not tested is not passed.",
    level="warn",
)
def _untested(evidence: GateEvidence) -> Iterator[Finding]:
    is_red = evidence.statuses & {"fail", "blocked"}
    for part in evidence.report.untested:
        if not (part.is_reported and is_red) and not _lies_behind_a_failure(part, evidence.report):
            waived = " That fault is waived." * (part.is_reported and "waived" in evidence.statuses)
            message = f"Not tested: {part.what}, since {part.why.rstrip('.')}.{waived}"
            fix = "test it in another way, and then accept this with `hookproof waive --strict`"
            yield Finding(message, part.file, part.line, fix, group=UNTESTED)
    if evidence.report.untested or "blocked" in evidence.statuses:
        raise CouldNotTest("Another result says what did not run.")
    if evidence.statuses <= {"skip"}:
        raise NotExercised("No contract applies.")


def _lies_behind_a_failure(part: UntestedPart, report: TargetReport) -> bool:
    """Lines that never ran, after one that fails. They can be judged once that is mended."""
    failures = (place for r in report.results if r.status == "fail" for place in r.places or [r])
    lines = [place.line for place in failures if place.file == part.file and place.line]
    return bool(part.unless_line_ran and lines and min(lines) < part.unless_line_ran[1])


@SUITE.contract(
    COVERAGE,
    "The share of the plugin's lines that ran is at least `min_coverage`.",
    source="The author's own minimum, from --min-coverage or hookproof.toml.",
)
def _coverage(evidence: GateEvidence) -> Iterator[Finding]:
    coverage, least = evidence.report.coverage, evidence.min_coverage
    ran, lines = coverage.counts
    if least is None or not (lines or coverage.unmeasured):
        raise NotExercised("No minimum is set." if least is None else "None of the plugin's own code is run.")
    if not lines:
        file, why = min(coverage.unmeasured.items())
        message = f"The minimum of {least:g}% cannot be checked: no line was measured, since {why}."
        yield Finding(message, file, None, "set no minimum for this plugin", status="warn")
    elif 100 * ran < least * lines:
        if "blocked" in evidence.statuses:
            raise CouldNotTest("Something is blocked, so less code ran than would elsewhere.")
        worst = sorted(filter(coverage.missed, coverage.lines), key=lambda f: (-len(coverage.missed(f)), f))
        missed = "; ".join(
            f"{file} {excerpt(coverage.missed_ranges(file), 60)}" for file in worst[:_MOST_FILES]
        )
        yield Finding(
            f"{ran} of {lines} lines ran, which is {100 * ran // lines}%, and the minimum is {least:g}%. "
            f"Most of the others are in {missed}.",
            worst[0],
            coverage.missed(worst[0])[0],
            "write a scenario that reaches them; --verbose lists them all",
        )


@SUITE.contract(
    BUDGET,
    "What the plugin adds to a start, a prompt and a tool call is within its `[budget]`.",
    source="The author's own limits, from hookproof.toml.",
)
def _budget(evidence: GateEvidence) -> Iterator[Finding]:
    if not (costs := evidence.report.cost):
        raise CouldNotTest("No cost was measured.")
    for moment, limits in evidence.budget.items():
        for measure, limit in limits.items():
            if (used := getattr(costs.get(moment), measure, 0)) > limit:
                yield Finding(
                    f"It adds {round(used, 3):,} {measure} to {MOMENTS[moment]}. The budget is {limit:,}.",
                    FILE,
                    None,
                    f"do less there, or raise `{moment}.{measure}` under [budget]",
                )
