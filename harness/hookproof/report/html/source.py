"""Draw a plugin's code, with the lines that ran and those that did not."""

import os
from collections.abc import Iterator

from hookproof.model.results import TargetReport
from hookproof.report.coverage import by_file
from hookproof.report.html.markup import Html, folded, tag, together

_LONGEST_LINE = 300  # characters


def draw_sources(target: TargetReport) -> Iterator[Html]:
    for file, said in by_file(target.coverage):
        summary = together(tag("code", file), " ", tag("span.dim", said))
        lines = list(_lines(target, file)) if file in target.coverage.lines else []
        yield folded("source", summary, tag("ol", *lines)) if lines else tag("p", summary)


def _lines(target: TargetReport, file: str) -> Iterator[Html]:
    if not (target.root and os.path.isfile(path := target.root / file) and os.access(path, os.R_OK)):
        return
    marks = dict.fromkeys(target.coverage.ran(file), "li.ran") | dict.fromkeys(
        target.coverage.missed(file), "li.missed"
    )
    text = path.read_bytes().decode("utf-8-sig", errors="replace").removesuffix("\n")
    for number, line in enumerate(text.split("\n"), 1):
        yield tag(marks.get(number, "li"), line.rstrip()[:_LONGEST_LINE])
