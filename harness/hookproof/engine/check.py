"""From paths to a report."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from hookproof.engine.comparing import comparisons
from hookproof.engine.lab import SIMULATED, Lab
from hookproof.engine.plan import plan
from hookproof.engine.running import GateJob, joined, run_jobs
from hookproof.engine.shared_faults import with_each_fault_once
from hookproof.engine.traces import Traces
from hookproof.engine.unchecked import raise_if_alone
from hookproof.model.errors import Exit
from hookproof.model.results import Report, TargetReport

if TYPE_CHECKING:
    from hookproof.engine.watching import Watching

_TIMELINE_ROOM = 4_000_000  # characters, shared evenly by a run's jobs


def check(
    paths: Sequence[str | os.PathLike[str]] = (),
    *,
    suites: Sequence[str] = (),
    only: Sequence[str] = (),
    for_hosts: Sequence[str] = (),
    mcp: Sequence[str] = (),
    mcp_call: Sequence[str] = (),
    changed: str | None = None,
    shard: str | None = None,
    strict: bool = False,
    pedantic: bool = False,
    deep: bool = False,
    min_coverage: float | None = None,
    jobs: int | None = None,
    isolation: str | None = None,
    host: str = SIMULATED,
    update_snapshots: bool = False,
    timelines: bool = False,
    progress: Callable[[str], None] | None = None,
    watching: "Watching | None" = None,
) -> Report:
    """Run the contracts on the plugins at `paths` and the servers in `mcp`, as `hookproof check` does."""
    lab = Lab(isolation, jobs, progress, update_snapshots=update_snapshots, host=host, deep=deep)
    named = [os.fspath(path) for path in paths]
    planned = plan(named, suites, only, mcp, mcp_call, changed, shard, pedantic, min_coverage, for_hosts)
    playing = sum(not isinstance(job, GateJob) for job in planned)
    done = watching.unaffected(planned) if watching else {}
    lab.memory = watching.memory if watching else None
    with lab:
        run_jobs(planned, lab, done, lambda: Traces(_TIMELINE_ROOM // (playing or 1) if timelines else 0))
    reports = [done[id(job)] for job in planned]
    if watching:
        watching.keep(planned, done)
    raise_if_alone(reports)
    by_target: dict[object, list[TargetReport]] = {}
    for report in reports:
        by_target.setdefault(report.key, []).append(report)
    rules = {contract.id: (contract.rule, contract.source) for job in planned for contract in job.contracts}
    targets = [*map(joined, by_target.values())]
    whole = Report((*with_each_fault_once(targets),), strict, rules, comparisons=(*comparisons(targets),))
    note = planned.note or ("" if whole.has_tested else planned.note_if_idle)
    return Report((), strict, note=note, outcome=Exit.PASS) if note else whole
