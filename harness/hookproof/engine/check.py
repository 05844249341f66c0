"""From paths to a report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.engine.lab import SIMULATED, Lab
from hookproof.engine.plan import plan
from hookproof.engine.traces import Traces
from hookproof.engine.unchecked import raise_if_alone
from hookproof.model.errors import Exit
from hookproof.model.results import Report, TargetReport

_TIMELINE_ROOM = 4_000_000  # characters, shared evenly by a run's jobs


def check(
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    suites: Sequence[str] = (),
    only: Sequence[str] = (),
    mcp: Sequence[str] = (),
    mcp_call: Sequence[str] = (),
    changed: str | None = None,
    shard: str | None = None,
    strict: bool = False,
    jobs: int | None = None,
    isolation: str | None = None,
    host: str = SIMULATED,
    update_snapshots: bool = False,
    timelines: bool = False,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Run the contracts on the plugins at `paths` and the servers in `mcp`, as `hookproof check` does."""
    merged: dict[tuple[str, str, Path | None], TargetReport] = {}
    lab = Lab(isolation, jobs, progress, update_snapshots=update_snapshots, host=host)
    planned = plan([os.fspath(path) for path in paths], suites, only, mcp, mcp_call, changed, shard)
    room = _TIMELINE_ROOM // len(planned) if timelines and planned else 0
    with lab:
        reports = lab.each_target(lambda job: job.run(lab, Traces(room)), planned)
    raise_if_alone(reports)
    for report in reports:
        merged[report.key] = _joined(merged[report.key], report) if report.key in merged else report
    rules = {contract.id: (contract.rule, contract.source) for job in planned for contract in job.contracts}
    whole = Report(tuple(merged.values()), strict, rules)
    is_idle = whole.counts.keys() <= {"skip"}
    note = planned.note or (planned.note_if_idle if is_idle else "")
    return Report((), strict, note=note, outcome=Exit.PASS) if note else whole


def _joined(first: TargetReport, second: TargetReport) -> TargetReport:
    return replace(
        first,
        results=first.results + second.results,
        coverage=first.coverage | second.coverage,
        traces=first.traces + second.traces,
        errors={**first.errors, **second.errors},
    )
