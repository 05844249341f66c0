"""Where the reports of one run go: to the terminal, to files, and to GitHub's step summary."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hookproof.common.words import suggestion
from hookproof.engine.registry import installed_suites
from hookproof.model.errors import Exit, UsageError
from hookproof.model.results import Report
from hookproof.report.formats import FORMATS, render
from hookproof.report.old_reports import format_of
from hookproof.report.terminal import is_fancy


def add_reports(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=FORMATS, default="text")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write the report there, and the text here"
    )
    parser.add_argument(
        "--report", action="append", default=[], metavar="FORMAT=FILE", help="write this report too"
    )
    parser.add_argument(
        "-v",
        "--verbose",
        action="store_true",
        help="list what passed, what was skipped, and the lines that never ran",
    )


class Destinations:
    def __init__(self, arguments: Namespace) -> None:
        self._verbose = arguments.verbose
        self._printed = "text" if arguments.output else arguments.format
        self._files: list[tuple[str, Path]] = (
            [(arguments.format, arguments.output)] if arguments.output else []
        )
        self._files += map(_format_and_file, arguments.report)
        if len({os.path.abspath(file) for _, file in self._files}) < len(self._files):
            raise UsageError("two reports name the same file")
        for _, file in self._files:
            # `--output plugin.ts` is what is left when the name of the report is forgotten.
            if _holds_other_text(file) and any(any(s.discover(str(file))) for s in installed_suites()):
                raise UsageError(f"{file} is a plugin, and a report would overwrite it; name another file")

    @property
    def files(self) -> list[Path]:
        return [file for _, file in self._files]

    @property
    def prints_text(self) -> bool:
        return bool(self._printed == "text")

    def wants(self, format: str) -> bool:
        return format == self._printed or any(format == wanted for wanted, _ in self._files)

    def deliver(self, report: Report) -> None:
        """The files come first, since a reader of stdout can keep the process waiting."""
        try:
            self.write_files(report)
        finally:
            if self.wants("github") and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
                _append_summary(Path(summary), report)
            # The cause of a run that could not go on is printed to stderr, which is enough for people.
            if self._printed != "text" or report.outcome in (None, Exit.PASS):
                text = render(self._printed, report, verbose=self._verbose, coloured=is_fancy(sys.stdout))
                sys.stdout.write(text)

    def write_files(self, report: Report) -> None:
        """One that cannot be written does not cost the others."""
        failures = []
        for format, file in self._files:
            if report.outcome == Exit.USAGE and _holds_other_text(file):  # its name may be the mistake
                continue
            text = render(format, report, verbose=self._verbose)
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text, encoding="utf-8")
            except OSError as error:
                failures.append(f"cannot write {file}: {error.strerror}")
        if failures:
            raise UsageError("; ".join(failures))


def _holds_other_text(file: Path) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > 0 and not format_of(file)


def _format_and_file(given: str) -> tuple[str, Path]:
    format, _, file = given.partition("=")
    if not file or format not in FORMATS:
        raise UsageError(
            f"--report needs FORMAT=FILE with one of {', '.join(FORMATS)}, "
            f"not {given!r}{suggestion(format, FORMATS) if file else ''}"
        )
    return format, Path(os.path.expanduser(file))


def _append_summary(file: Path, report: Report) -> None:
    from hookproof.report.github import SUMMARY_LIMIT, render_summary

    try:
        with file.open("ab") as summary:
            summary.write(render_summary(report, SUMMARY_LIMIT - os.fstat(summary.fileno()).st_size).encode())
    except OSError as error:  # the verdict stands without it
        print(f"hookproof: cannot write the step summary: {error.strerror}", file=sys.stderr)
