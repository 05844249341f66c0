"""From paths to a report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.core.errors import Exit
from hookproof.core.job import Job
from hookproof.core.plan import plan
from hookproof.core.results import Report, TargetReport
from hookproof.core.timeline import keeping_timelines, worth_keeping
from hookproof.core.unchecked import raise_if_alone
from hookproof.sandbox.lab import SIMULATED, Lab

__all__ = ["Job", "check", "plan"]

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
    with Lab(isolation, jobs, progress, update_snapshots=update_snapshots, host=host) as lab:
        if not only and any(Path(path, "hooks").is_dir() for path in paths or ["."]):
            lab.start_spares()
        planned = plan([os.fspath(path) for path in paths], suites, only, mcp, mcp_call, changed, shard)
        room = _TIMELINE_ROOM // len(planned) if timelines and planned else 0
        reports = lab.each_target(lambda job: _run(job, lab, room), planned)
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
        timelines=first.timelines + second.timelines,
        errors={**first.errors, **second.errors},
    )


def _run(job: Job, lab: Lab, room: int) -> TargetReport:
    """With the timelines that fit in `room`, and those of its findings."""
    with keeping_timelines(wanted=room > 0) as timelines:
        report = job.run(lab)
    findings = [result for result in report.results if result.status not in ("pass", "skip")]
    clues = {clue for result in findings for clue in (result.contract, result.rerun)}
    return replace(report, timelines=tuple(worth_keeping(timelines, clues, room)))
