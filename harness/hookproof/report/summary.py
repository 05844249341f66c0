"""What the formats for people agree on: the order of results, which are worth saying, and the last word."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hookproof.common.words import counted
from hookproof.model.errors import Exit
from hookproof.model.results import Report, Result, Status, TargetReport
from hookproof.report.coverage import coverage_of, share_that_ran
from hookproof.sandbox.levels import PORTABLE

UNCONFINED = "This run used `portable` isolation, so plugin code was unconfined and had the user's rights."
WORST_FIRST: tuple[Status, ...] = ("fail", "blocked", "warn", "waived", "skip", "pass")
_COUNTED_AS = {"fail": "failed", "warn": "warned", "pass": "passed"}
SKIPPED_AS = {None: "not applicable", "not-applicable": "not applicable", "untested": "untested"}
_WITHOUT_RESULTS = {Exit.PASS: "NOTHING TO CHECK", Exit.BLOCKED: "BLOCKED"}


def worst_first(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: WORST_FIRST.index(result.status))


def worst_targets_first(report: Report) -> list[TargetReport]:
    def rank(target: TargetReport) -> int:
        return min((WORST_FIRST.index(r.status) for r in worth_saying(target)), default=len(WORST_FIRST))

    return sorted(report.targets, key=rank)


def worst_findings_first(report: Report) -> list[tuple[TargetReport, Result]]:
    """Those of all targets in one order, for a format that may be cut short."""
    findings = [(target, result) for target in report.targets for result in worth_saying(target)]
    return sorted(findings, key=lambda finding: WORST_FIRST.index(finding[1].status))


def worth_saying(target: TargetReport) -> Iterator[Result]:
    blocked = Counter(result.message for result in target.results if result.status == "blocked")
    for result in worst_first(target.results):
        if result.status == "blocked":
            # One missing tool can block a whole suite, and is said once.
            if times := blocked.pop(result.message, 0):
                more = f" That blocks {times} contracts." if times > 1 else ""
                yield replace(result, message=result.message + more)
        # A skip that points at a line is something of the author's that went untested.
        elif result.status != "pass" and (result.status != "skip" or result.file):
            yield result


def place_of(result: Result) -> str:
    return (result.file or "") + (f":{result.line}" if result.line else "")


def other_places_of(result: Result) -> str:
    """Such as "hooks.json:9, 14; b.sh:2"."""
    lines: dict[str, list[str]] = {}
    for file, line in result.other_places:
        lines.setdefault(file, []).extend([str(line)] if line else [])
    return "; ".join(f"{file}:{', '.join(numbers)}".rstrip(":") for file, numbers in lines.items())


def told_elsewhere(target: TargetReport) -> str:
    """For a host that shares faults with an earlier one, so that it does not look clean."""
    if not (shared := [result for result in target.told_elsewhere if result.status != "waived"]):
        return ""
    firsts = " and ".join(dict.fromkeys(result.hosts[0] for result in shared))
    return f"It shares {counted(len(shared), 'finding')} with {firsts}, listed there."


def setting_of(target: TargetReport) -> str:
    is_remote = target.path.startswith(("http://", "https://"))
    return f"{target.host}, {'outside any sandbox' if is_remote else f'{target.isolation} isolation'}"


def is_unconfined(report: Report) -> bool:
    return any(target.isolation == PORTABLE for target in report.targets)


def tally(targets: Sequence[TargetReport]) -> str:
    """Such as "3 skipped (not applicable), 40 passed; 1 part untested; 85% of 120 lines ran"."""
    results = [result for target in targets for result in target.results]
    counts = Counter(result.status for result in results)
    words = {**_COUNTED_AS, "skip": f"skipped ({_why_skipped(results)})"}
    parts = sum(len(target.untested) for target in targets)
    clauses = (
        ", ".join(f"{counts[s]} {words.get(s, s)}" for s in WORST_FIRST if counts[s]),
        f"{counted(parts, 'part')} untested" if parts else "",
        share_that_ran(coverage_of(targets)),
        "--deep would try more" * any(target.is_cut_short for target in targets),
    )
    return "; ".join(filter(None, clauses))


def _why_skipped(results: Iterable[Result]) -> str:
    causes = Counter(SKIPPED_AS[result.cause] for result in results if result.status == "skip")
    return ", ".join(
        f"{count} {cause}" if len(causes) > 1 else cause for cause, count in sorted(causes.items())
    )


def conclusion(report: Report) -> tuple[str, str]:
    """The verdict in capitals, and what it rests on."""
    if report.outcome is not None:
        return _WITHOUT_RESULTS.get(report.outcome, "NOT CHECKED"), report.note
    word = "NOTHING TESTED" if report.exit_code == Exit.USAGE else report.verdict.upper()
    return word, tally(report.targets) or "no chosen contract applies"


def is_red_without_cause(report: Report) -> bool:
    """No result shows it, so a format that is coloured by its results needs one for the run itself."""
    results = (result for target in report.targets for result in target.results)
    return report.exit_code != Exit.PASS and not any(map(report.is_red, results))
