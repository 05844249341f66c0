"""`hookproof waive`"""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing

from hookproof.cli.check import add_selection, print_bugs
from hookproof.cli.options import AddCommand
from hookproof.engine.lab import Lab
from hookproof.engine.plan import plan
from hookproof.engine.running import reports_of
from hookproof.engine.unchecked import raise_if_alone
from hookproof.engine.waivers import WAIVERS
from hookproof.model.errors import Exit, UsageError
from hookproof.model.results import Report
from hookproof.report.summary import worth_saying
from hookproof.report.terminal import Palette, Progress, visible
from hookproof.report.text import render_result


def register(add_command: AddCommand) -> None:
    add_command("waive", help="accept today's failures, so that only new ones fail", fill=_add_arguments)


def _add_arguments(parser: ArgumentParser) -> None:
    add_selection(parser)
    parser.add_argument("--reason", metavar="TEXT", help="why they are accepted; needed for new waivers")
    parser.add_argument("--strict", action="store_true", help="waive the warnings too")
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from hookproof.engine.waive import apply, edits_for

    jobs = plan(
        arguments.paths,
        arguments.suite,
        arguments.only,
        arguments.mcp,
        arguments.mcp_call,
        pedantic=arguments.pedantic,
        for_hosts=arguments.for_hosts,
    )
    with (
        closing(Progress(sys.stderr)) as progress,
        Lab(arguments.isolation, arguments.jobs, progress, host=arguments.host, deep=arguments.deep) as lab,
    ):
        reports = reports_of(jobs, lab)
    raise_if_alone(reports)
    whole = Report(tuple(reports))
    print_bugs(whole)
    edits = edits_for(list(zip(jobs, reports, strict=True)), arguments.strict)
    reason = visible(" ".join((arguments.reason or "").split()))
    if (count := sum(len(edit.added) for edit in edits)) and not reason:
        raise UsageError(f"a waiver needs a reason: add --reason TEXT, to write {count}")
    for edit in edits:
        apply(edit, reason)
        changes = {"added": edit.added, "renewed": list(edit.renewed.values()), "removed": edit.removed}
        print(visible(os.path.relpath(edit.root / WAIVERS)))
        for change, waivers in changes.items():
            print(
                "".join(
                    visible(f"  {change:8} {w.contract}  {w.file or ''}").rstrip() + "\n" for w in waivers
                ),
                end="",
            )
    blocked = [(report, r) for report in reports for r in worth_saying(report) if r.status == "blocked"]
    for report, result in blocked:
        print(f"\n{visible(report.path)}\n{render_result(result, Palette())}")
    if blocked:
        print("\nBLOCKED cannot be waived, and it may hide failures: mend it, and run this again.")
        return whole.exit_code if whole.exit_code in (Exit.USAGE, Exit.BUG) else Exit.BLOCKED
    if whole.exit_code == Exit.USAGE:
        raise UsageError("nothing was tested, so there is nothing to waive")
    if not edits:
        print("No waiver to add or remove.")
    return Exit.PASS
