"""GitHub Actions: workflow commands that annotate the code, and the step's summary in Markdown."""

import re
from collections.abc import Iterator

from hookproof.common.words import ends_of, excerpt
from hookproof.model.results import Report, Result, TargetReport
from hookproof.report.comparison import comparison_lines
from hookproof.report.locations import Locator
from hookproof.report.summary import (
    UNCONFINED,
    conclusion,
    is_red_without_cause,
    is_unconfined,
    tally,
    told_elsewhere,
    worst_findings_first,
    worst_targets_first,
    worth_saying,
)
from hookproof.report.terminal import Palette, visible, visible_lines
from hookproof.report.text import render_result

SUMMARY_LIMIT = 1024 * 1024  # bytes; GitHub drops a longer summary whole
_MOST_ANNOTATIONS = 10  # of each level in a step; the runner drops the rest
_LONGEST_FINDING = 4000  # characters; the runner cuts an annotation at 4,096, in the log too
_LONGEST_TITLE = 255
_CUT = "The rest does not fit in a summary. The step's log has it all.\n\n"


def render_github(report: Report) -> str:
    locator, verdict = Locator(), visible(": ".join(conclusion(report)))
    by_level: dict[str, list[tuple[TargetReport, Result]]] = {"error": [], "warning": [], "notice": []}
    for target, result in worst_findings_first(report):
        if result.status != "waived":
            level = "error" if report.is_red(result) else "warning" if result.status == "warn" else "notice"
            by_level[level].append((target, result))
    lines = []
    for level, findings in by_level.items():
        room = _MOST_ANNOTATIONS
        if level == "warning" and is_unconfined(report):
            lines.append(_command(level, UNCONFINED, title="hookproof"))
            room -= 1
        shown = findings if len(findings) <= room else findings[: room - 1]
        lines += (_annotation(level, *finding, locator) for finding in shown)
        if rest := findings[len(shown) :]:
            more = f"{len(rest)} more {level}s are in the log. GitHub shows only {_MOST_ANNOTATIONS}."
            lines.append(_command(level, more, title="hookproof"))
            lines += (_text(*finding) for finding in rest)
    if is_red_without_cause(report):
        verdict = _command("error", verdict, title="hookproof")
    elif report.note:
        verdict = _command("notice", verdict, title="hookproof")
    return "".join(f"{line}\n" for line in (*lines, verdict))


def _annotation(level: str, target: TargetReport, result: Result, locator: Locator) -> str:
    location = locator.locate(target, result)
    place = {} if location.path.is_absolute() else {"file": location.path.as_posix(), "line": location.line}
    title = excerpt(visible(f"{result.status.upper()} {result.contract}"), _LONGEST_TITLE)
    return _command(level, ends_of(_text(target, result), _LONGEST_FINDING), **place, title=title)


def _text(target: TargetReport, result: Result) -> str:
    """The log shows the text alone, so it names the plugin and the place too."""
    return visible_lines(f"{visible(target.path)}: {render_result(result, Palette())}")


def _command(name: str, text: str, **properties: object) -> str:
    def escaped(text: str, special: str) -> str:
        return re.sub(f"[{special}]", lambda match: f"%{ord(match[0]):02X}", text)

    pairs = ",".join(f"{key}={escaped(visible(str(value)), '%:,')}" for key, value in properties.items())
    return f"::{name} {pairs}::" + escaped(text, "%\r\n")


def render_summary(report: Report, room: int = SUMMARY_LIMIT) -> str:
    """At most `room` bytes, of which the verdict comes first."""
    kept: list[str] = []
    room -= len(_CUT)
    for block in _blocks(report):
        if (room := room - len(block.encode())) < 0:
            return "".join([*kept, _CUT]) if kept else ""
        kept.append(block)
    return "".join(kept)


def _blocks(report: Report) -> Iterator[str]:
    word, detail = conclusion(report)
    mark = ":white_check_mark:" if report.verdict == "pass" else ":x:"
    yield f"\n## {mark} hookproof: {word}\n\n{_code(detail) if report.note else detail}\n\n"
    if is_unconfined(report):
        yield f":warning: {UNCONFINED}\n\n"
    quiet = []
    for target in worst_targets_first(report):
        name = f"{_code(target.path)} ({target.surface}): {tally([target])}"
        if not ((results := list(worth_saying(target))) or told_elsewhere(target)):
            quiet.append(f"- {name}\n")
            continue
        yield f"### {name}\n\n"
        yield from (f"{said}\n\n" for said in [told_elsewhere(target)] if said)
        yield from (
            _fenced(ends_of(render_result(result, Palette()), _LONGEST_FINDING)) for result in results
        )
    for comparison in report.comparisons:
        yield f"### {_code(comparison.path)} on each host\n\n"
        yield _fenced("\n".join(comparison_lines(comparison)))
    if quiet:
        yield "### No findings\n\n"
        yield from (*quiet, "\n")


def _code(text: str) -> str:
    """Markdown is read between HTML tags too, so no punctuation is left as it is."""
    return (
        "<code>" + re.sub(r"[!-/:-@\[-`{-~]", lambda match: f"&#{ord(match[0])};", visible(text)) + "</code>"
    )


def _fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in ("", *re.findall("`+", text))))
    return f"{fence}text\n{text}\n{fence}\n\n"
