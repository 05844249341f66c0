"""The report for people."""

from collections.abc import Iterator

from hookproof.model.results import Report, Result
from hookproof.report.comparison import comparison_lines
from hookproof.report.cost import by_moment
from hookproof.report.coverage import by_file
from hookproof.report.summary import (
    SKIPPED_AS,
    UNCONFINED,
    conclusion,
    is_unconfined,
    other_places_of,
    place_of,
    setting_of,
    told_elsewhere,
    worst_first,
    worth_saying,
)
from hookproof.report.terminal import Palette, visible, visible_command


def render_result(result: Result, paint: Palette) -> str:
    heading = visible(f"{result.contract}  {place_of(result)}").rstrip()
    cause = f"  ({SKIPPED_AS[result.cause]})" if result.status == "skip" else ""
    lines = [f"{paint(result.status, result.status.upper())} {heading}{cause}"]
    lines += (f"  {visible(line)}" for line in result.message.split("\n"))
    if others := other_places_of(result):
        lines.append(f"  {paint('dim', 'also')}   {visible(others)}")
    if result.hosts:
        lines.append(f"  {paint('dim', 'hosts')}  {', '.join(result.hosts)}")
    if result.reason:
        lines.append(f"  {paint('dim', 'reason')} {visible(result.reason)}")
    if result.fix:
        lines.append(f"  {paint('dim', 'fix')}    {visible(result.fix)}")
    if result.all_edits:
        some = "" if all(member.edits for member in result.members) else " in some of these places"
        lines.append(f"         `hookproof check --fix` can do this{some}")
    if result.rerun:
        lines.append(f"  {paint('dim', 'rerun')}  {visible_command(result.rerun)}")
    return "\n".join(lines)


def render_text(report: Report, paint: Palette, *, verbose: bool = False) -> str:
    return "\n\n".join(_paragraphs(report, paint, verbose)) + "\n"


def _paragraphs(report: Report, paint: Palette, verbose: bool) -> Iterator[str]:
    for target in report.targets:
        yield f"{paint('bold', visible(target.path))} ({target.surface})  {setting_of(target)}"
        results = worst_first(target.results) if verbose else worth_saying(target)
        yield from (render_result(result, paint) for result in results)
        if said := told_elsewhere(target):
            yield said
        if verbose and (files := list(by_file(target.coverage))):
            yield "\n".join(["Coverage", *(f"  {visible(file)}  {visible(said)}" for file, said in files)])
        if verbose and target.cost:
            yield "\n".join(["Cost", *(f"  {line}" for line in by_moment(target.cost))])
    for comparison in report.comparisons:
        heading = f"{paint('bold', visible(comparison.path))} on each host"
        yield "\n".join([heading, *(f"  {line}".rstrip() for line in comparison_lines(comparison))])
    if is_unconfined(report):
        yield paint("warn", UNCONFINED)
    word, detail = conclusion(report)
    more = paint("dim", "  (-v for details)") if report.counts["skip"] and not verbose else ""
    yield f"{paint(report.verdict, word)}: {visible(detail)}{more}"
