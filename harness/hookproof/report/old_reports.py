"""Turn the report files of an earlier run red, so that they cannot outlive a run that does not finish.

This comes first in a run, so the module imports nothing of ours until it has found a report.
"""

import os
import re
import sys
from collections.abc import Iterable

_LARGEST = 200_000_000  # bytes
_VERDICT = (
    r"(?:(?:PASS|FAIL|BLOCKED|NOTHING TESTED): (?:\d+ [a-z]+ed\b|no chosen contract)"
    r"|(?:NOTHING TO CHECK|NOT CHECKED|BLOCKED): )"
)
# How each format starts, and how its last line does
_SHAPES = {
    "json": (r'\{\s*"format": ?\d+,\s*"verdict":', ""),
    "junit": (r"(?:<\?xml[^>]*>)?\s*<testsuites?\b", ""),
    "cobertura": (r'<\?xml[^>]*>\s*<coverage version="hookproof ', ""),
    "sarif": (r'\{\s*"\$schema": ?"[^"]*sarif', ""),
    "html": (r"<!DOCTYPE html>(?s:.{0,1000})<title>hookproof: ", ""),
    "github": (r"::(?:error|warning|notice) |PASS: .*\n\Z", rf"(?:::\w+ title=hookproof::)?{_VERDICT}"),
    "text": (rf".*  .*, (?:\w+ isolation|outside any sandbox)\n|{_VERDICT}.*\n\Z", _VERDICT),
}


def format_of(file: str | os.PathLike[str]) -> str | None:
    """The format of the report in this file. None for a file that holds anything else."""
    try:
        if not os.path.isfile(file) or os.path.getsize(file) > _LARGEST:
            return None
        with open(file, encoding="utf-8", errors="replace") as opened:
            text = opened.read()
    except OSError:
        return None
    last_line = text.rstrip("\n").rpartition("\n")[2]
    fitting = (
        format
        for format, (start, end) in _SHAPES.items()
        if re.match(end, last_line) and re.match(start, text)
    )
    return next(fitting, None)


def void(files: Iterable[str]) -> None:
    """A file that holds no report is left as it is."""
    reports = {file: format for file in files if (format := format_of(file))}
    # All are emptied first, since a signal could come while a format is imported.
    emptied = {file: format for file, format in reports.items() if _write(file, "")}
    for file, format in emptied.items():
        _write(file, _unfinished(format))


def _unfinished(format: str) -> str:
    from hookproof.model.errors import Exit
    from hookproof.model.results import Report
    from hookproof.report.formats import render

    return render(format, Report((), note="The run did not reach its end.", outcome=Exit.BUG))


def _write(file: str, text: str) -> bool:
    try:
        with open(file, "w", encoding="utf-8") as opened:
            opened.write(text)
    except OSError as error:
        print(f"hookproof: cannot replace the old report {file!r}: {error.strerror}", file=sys.stderr)
        return False
    return True
