"""The report for people."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from hookproof.core.errors import Exit
from hookproof.core.results import Report, Result, Status
from hookproof.report.terminal import Palette, visible, visible_command

_WORST_FIRST: tuple[Status, ...] = ("fail", "blocked", "warn", "waived", "skip", "pass")
_COUNTED_AS = {"fail": "failed", "warn": "warned", "skip": "skipped", "pass": "passed"}


def render_result(result: Result, paint: Palette) -> str:
    place = visible(result.file or "") + (f":{result.line}" if result.line else "")
    lines = [f"{paint(result.status, result.status.upper())} {result.contract}  {place}".rstrip()]
    lines += (f"  {visible(line)}" for line in result.message.split("\n"))
    if result.fix:
        lines.append(f"  {paint('dim', 'fix')}    {visible(result.fix)}")
    if result.rerun:
        lines.append(f"  {paint('dim', 'rerun')}  {visible_command(result.rerun)}")
    return "\n".join(lines)


def render_text(report: Report, paint: Palette, *, verbose: bool = False) -> str:
    return "\n\n".join(_paragraphs(report, paint, verbose)) + "\n"


def _paragraphs(report: Report, paint: Palette, verbose: bool) -> Iterator[str]:
    for target in report.targets:
        is_remote = target.path.startswith(("http://", "https://"))
        where = "outside any sandbox" if is_remote else f"{target.isolation} isolation"
        yield f"{paint('bold', visible(target.path))}  {target.host}, {where}"
        blocked = Counter(result.message for result in target.results if result.status == "blocked")
        for result in sorted(target.results, key=lambda result: _WORST_FIRST.index(result.status)):
            if result.status == "blocked" and not verbose:
                # One missing tool can block a whole suite, and is said once.
                if times := blocked.pop(result.message, 0):
                    more = f" That blocks {times} contracts." if times > 1 else ""
                    yield render_result(replace(result, message=result.message + more), paint)
                continue
            # A skip that points at a line is something of the author's that went untested.
            if verbose or (result.status != "pass" and (result.status != "skip" or result.file)):
                yield render_result(result, paint)
    counts = report.counts
    tally = ", ".join(f"{counts[s]} {_COUNTED_AS.get(s, s)}" for s in _WORST_FIRST if counts[s])
    verdict = "NOTHING TESTED" if report.exit_code == Exit.USAGE else report.verdict.upper()
    more = paint("dim", "  (--verbose says why each was skipped)") if counts["skip"] and not verbose else ""
    yield f"{paint(report.verdict, verdict)}: {tally}{more}"
