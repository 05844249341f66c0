"""`hookproof check`"""

import sys
import traceback
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from hookproof.cli.keywords import ids_chosen
from hookproof.cli.options import AddCommand, add_host, add_isolation
from hookproof.cli.reports import Destinations, add_reports
from hookproof.engine.check import check
from hookproof.model.errors import Blocked, Exit, UsageError
from hookproof.model.results import Report
from hookproof.report.terminal import Progress, visible_lines
from hookproof.sandbox.isolation import choose_isolation
from hookproof.sandbox.levels import PORTABLE


def register(add_command: AddCommand) -> None:
    add_command("check", help="run the contracts on plugins", fill=_add_arguments)


def add_selection(parser: ArgumentParser) -> None:
    """What is checked, and how it is run."""
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a plugin, or a folder with plugins below it; default: ."
    )
    many: dict[str, Any] = {"action": "append", "default": []}
    parser.add_argument("--mcp", **many, metavar="COMMAND_OR_URL", help="check this MCP server")
    parser.add_argument(
        "--mcp-call", **many, metavar="TOOL", help="this tool may be called although it is not confined"
    )
    parser.add_argument(
        "--for", **many, dest="for_hosts", metavar="HOST", help="also on this host, which it need not declare"
    )
    parser.add_argument("--suite", **many, metavar="NAME", help="only this suite")
    parser.add_argument("--only", **many, metavar="ID_GLOB", help="only these contracts")
    parser.add_argument("--pedantic", action="store_true", help="add the contracts that are seldom useful")
    parser.add_argument("--deep", action="store_true", help="lift the budget of runs")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="scenarios at once; default: the cores, up to 8"
    )
    add_isolation(parser)
    add_host(parser)


def print_bugs(report: Report) -> None:
    for bug in report.bugs:
        print(visible_lines("".join(traceback.format_exception(bug))), end="", file=sys.stderr)
        print("hookproof: this is a bug in hookproof, and says nothing about the plugin.", file=sys.stderr)


def _add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("-k", dest="keywords", metavar="WORDS", help="only the ids with these, as in pytest")
    parser.add_argument("--changed", metavar="REF", help="only the plugins that changed since this commit")
    parser.add_argument("--shard", metavar="I/N", help="only the I-th of N parts of the plugins")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--min-coverage", type=float, metavar="N", help="fail if under N%% of the lines ran")
    parser.add_argument("--update-snapshots", action="store_true", help="write the plugin's snapshots anew")
    parser.add_argument("--fix", action="store_true", help="mend the faults that have one right answer")
    parser.add_argument("--diff", action="store_true", help="print the patch of --fix, and change nothing")
    parser.add_argument("--watch", action="store_true", help="check again on each save")
    add_reports(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    destinations = Destinations(arguments)
    try:
        _refuse_clashes(arguments, destinations)
        if arguments.watch:
            from hookproof.cli.watch import watch

            return watch(
                arguments.paths, arguments.suite, partial(_watched, arguments, destinations), destinations
            )
        report = _check(arguments, destinations)
        if arguments.fix or arguments.diff:
            from hookproof.cli.fix import fixed

            report = fixed(report, partial(_check, arguments, destinations), arguments.diff, destinations)
    except Exception as error:
        with suppress(UsageError):  # the first cause is the one to tell
            destinations.deliver(_naming_portable(_report_of(error), arguments.isolation))
        raise
    deliver = destinations.write_files if arguments.diff else destinations.deliver
    deliver(_naming_portable(report, arguments.isolation))
    print_bugs(report)
    return report.exit_code


def _refuse_clashes(arguments: Namespace, destinations: Destinations) -> None:
    for flag in ("watch", "diff"):
        if getattr(arguments, flag) and arguments.update_snapshots:
            raise UsageError(f"--{flag} cannot go with --update-snapshots, which writes to the plugin")
    if arguments.watch and (arguments.fix or arguments.diff):
        raise UsageError("--watch cannot go with --fix or --diff; run those first")
    if arguments.diff and not destinations.prints_text:
        raise UsageError("--diff prints the patch, so give --output a file for the report")


def _check(arguments: Namespace, destinations: Destinations, **otherwise: Any) -> Report:
    names = "paths for_hosts mcp mcp_call changed shard strict pedantic deep min_coverage jobs isolation host"
    options = {name: getattr(arguments, name) for name in (*names.split(), "update_snapshots")}
    options |= {"suites": arguments.suite, "only": ids_chosen(arguments)}
    options["timelines"] = destinations.wants("html")
    with closing(Progress(sys.stderr)) as progress:
        return check(**options | otherwise, progress=progress)


def _watched(arguments: Namespace, destinations: Destinations, watching: object) -> Report:
    """A save that is half done must not end the watch."""
    try:
        report = _check(arguments, destinations, watching=watching)
    except (UsageError, Blocked) as error:
        report = _report_of(error)
    except FileNotFoundError as error:
        report = _report_of(UsageError(f"{error.filename} went away during the check"))
    print_bugs(report)
    return _naming_portable(report, arguments.isolation)


def _naming_portable(report: Report, asked: str | None) -> Report:
    """A report without targets has only its note to say it in."""
    with suppress(Blocked, UsageError):
        if report.note and choose_isolation(asked) == PORTABLE:
            said = "The isolation was `portable`, which confines nothing."
            return replace(report, note=f"{report.note.rstrip('.')}. {said}")
    return report


def _report_of(error: Exception) -> Report:
    if isinstance(error, Blocked):
        return Report((), note=f"{str(error).rstrip('.')}. Fix: {error.hint}", outcome=Exit.BLOCKED)
    if isinstance(error, UsageError):
        return Report((), note=str(error), outcome=Exit.USAGE)
    return Report((), note="A bug in hookproof ended the run.", outcome=Exit.BUG)
