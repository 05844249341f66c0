"""The page: the verdict, then each target with its findings, the worst first."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from hookproof.common.words import ends_of
from hookproof.model.comparison import Comparison
from hookproof.model.results import Report, Result, TargetReport
from hookproof.report.comparison import comparison_lines
from hookproof.report.cost import by_moment
from hookproof.report.coverage import share_that_ran
from hookproof.report.html.markup import Html, folded, prose, rows, tag, together
from hookproof.report.html.source import draw_sources
from hookproof.report.html.timelines import draw_firing, draw_timeline
from hookproof.report.summary import (
    SKIPPED_AS,
    UNCONFINED,
    conclusion,
    is_unconfined,
    other_places_of,
    place_of,
    setting_of,
    tally,
    told_elsewhere,
    worst_first,
    worst_targets_first,
    worth_saying,
)
from hookproof.report.terminal import visible_command

LARGEST_PAGE = 5_000_000  # bytes
_FRAME = 20_000  # for the head and the verdict
_SECTION_FRAME = 800  # for a target's folds and notes
_LONGEST_MESSAGE = 4000


@dataclass
class _Section:
    target: TargetReport
    heading: Html = field(default_factory=Html)
    findings: list[tuple[Result, Html]] = field(default_factory=list)
    others: list[Html] = field(default_factory=list)
    sources: list[Html] = field(default_factory=list)
    timelines: list[Html] = field(default_factory=list)


class _Room:
    """What is left of the page. It is given out by importance, and not from the top down."""

    def __init__(self) -> None:
        self._left, self.is_short = LARGEST_PAGE - _FRAME, False

    def take(self, html: Html, extra: int = 0) -> Html:
        if len(html) + extra > self._left:
            self.is_short = True
            return Html()
        self._left -= len(html) + extra
        return html

    def fill(self, pieces: Iterator[Html]) -> list[Html]:
        """Once something has not fitted, lesser things are not even drawn."""
        kept = []
        while not self.is_short and (piece := next(pieces, None)) is not None:
            kept.append(self.take(piece))
        return [piece for piece in kept if piece]


def render_html(report: Report) -> str:
    room = _Room()
    sections = [_Section(target) for target in worst_targets_first(report)]
    for section in sections:
        section.heading = room.take(_heading(report, section.target), _SECTION_FRAME)
        results = worth_saying(section.target) if section.heading else ()
        cards = ((result, room.take(_card(report, result), len(tag("article")))) for result in results)
        section.findings = [(result, card) for result, card in cards if card]
    for section in sections:
        section.findings = [
            (result, together(card, room.take(_evidence(section.target, result))))
            for result, card in section.findings
        ]
    tables = room.fill(map(_comparison, report.comparisons))
    for section in sections:
        section.others = room.fill(_other_results(section.target))
    for section in sections:
        section.sources = room.fill(draw_sources(section.target))
    for section in sections:
        named = {result.contract for result in section.target.results}
        section.timelines = room.fill(
            draw_timeline(t) for t in section.target.traces if t.scenario.name not in named
        )
    word, detail = conclusion(report)
    body = together(
        tag(f"header.{report.verdict}", tag("h1", f"hookproof: {word}"), tag("p", ends_of(detail, 1000))),
        tag("p.notice", prose(UNCONFINED)) if is_unconfined(report) else None,
        tag("p.notice", "This page is cut short. The JSON report has every result.")
        if room.is_short
        else None,
        tag("main", *tables, *(_section(section) for section in sections if section.heading)),
    )
    return _document(f"hookproof: {word}", body)


def _comparison(comparison: Comparison) -> Html:
    lines = "\n".join(comparison_lines(comparison))
    return tag("section", tag("h2", comparison.path, " on each host"), tag("pre", lines))


def _heading(report: Report, target: TargetReport) -> Html:
    worst = worst_first([*target.results, *target.told_elsewhere])[0]
    status = "pass" if worst.status == "skip" and any(r.status == "pass" for r in target.results) else None
    about = f"{target.surface} on {setting_of(target)}: {tally([target])}"
    badge = _badge(status or worst.status, report.is_red(worst))
    return together(
        tag("h2", badge, " ", target.path),
        tag("p.dim", f"{about}. {shared}" if (shared := told_elsewhere(target)) else about),
    )


def _badge(status: str, is_red: bool = False) -> Html:
    return tag(f"span.badge.{'fail' if is_red and status == 'warn' else status}", status.upper())


def _card(report: Report, result: Result) -> Html:
    rule = report.rules.get(result.contract, ("", ""))[0]
    return together(
        tag("h3", _badge(result.status, report.is_red(result)), " ", result.contract),
        tag("p.place", tag("code", place_of(result))) if result.file else None,
        tag("p.message", prose(ends_of(result.message, _LONGEST_MESSAGE))),
        rows(
            ("also", other_places_of(result)),
            ("hosts", ", ".join(result.hosts)),
            ("reason", result.reason),
            ("fix", prose(result.fix or "")),
            ("rerun", result.rerun and tag("code.command", visible_command(result.rerun))),
            ("rule", rule and tag("span.dim", prose(rule))),
        ),
    )


def _evidence(target: TargetReport, result: Result) -> Html:
    """A scenario's own timeline, or else the event that the result's rerun command repeats."""
    is_open = result.status in ("fail", "blocked", "warn")
    if own := [trace for trace in target.traces if trace.scenario.name == result.contract]:
        is_first = result is next(r for r in worst_first(target.results) if r.contract == result.contract)
        return together(*(draw_timeline(t, is_open=is_open and is_first, in_full=True) for t in own))
    for trace in target.traces if result.rerun else ():
        for firing in trace.firings:
            if any(run.rerun == result.rerun for run in firing.runs):
                summary = together("What happened ", tag("span.dim", trace.scenario.name))
                return folded("timeline", summary, tag("ol", draw_firing(firing)), is_open=is_open)
    return Html()


def _other_results(target: TargetReport) -> Iterator[Html]:
    for result in worst_first(target.results):
        if result.status == "pass" or (result.status == "skip" and not result.file):
            cause = f" ({SKIPPED_AS[result.cause]})" if result.status == "skip" else ""
            about = tag("span.dim", prose(ends_of(result.message, _LONGEST_MESSAGE)), cause)
            line = tag("p", _badge(result.status), " ", tag("code", result.contract), " ", about)
            yield tag("li", line, _evidence(target, result))


def _section(section: _Section) -> Html:
    others, timelines = section.others, section.timelines
    costs = [tag("li", line) for line in by_moment(section.target.cost)]
    return tag(
        "section",
        section.heading,
        *(tag("article", finding) for _, finding in section.findings),
        folded("more", f"Passed and skipped ({len(others)})", tag("ul", *others)) if others else None,
        folded("more", f"Coverage: {share_that_ran(section.target.coverage)}", *section.sources)
        if section.sources
        else None,
        folded("more", "Cost", tag("ul", *costs)) if costs else None,
        folded("more", f"Scenarios played ({len(timelines)})", *timelines) if timelines else None,
    )


def _document(title: str, body: Html) -> str:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    digest = b64encode(sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', title)}\n<style>{style}</style>\n</head>\n{tag('body', body)}\n</html>\n"
    )
