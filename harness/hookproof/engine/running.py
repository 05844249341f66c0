"""Run jobs. A target's gate comes last, since it judges the reports of the others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from hookproof.engine import gate
from hookproof.engine.gathering import Gathered
from hookproof.engine.job import Job
from hookproof.engine.lab import Lab
from hookproof.engine.other_hosts import files_for_other_hosts
from hookproof.engine.traces import Traces
from hookproof.engine.waivers import STALE
from hookproof.model.results import Result, TargetReport, UntestedPart


@dataclass(frozen=True)
class GateJob(Job):
    after: tuple[Job, ...] = ()  # the target's whole jobs, whether or not their results are asked for
    min_coverage: float | None = None
    budget: gate.Limits = field(default_factory=dict)
    lists_other_hosts: bool = False  # of the targets in one folder, only one does
    whole: TargetReport | None = None  # what came of `after`

    def gather(self, lab: Lab) -> Gathered:
        if self.error:
            raise self.error
        assert self.whole
        chosen = [contract for contract in self.contracts if contract.id != STALE]
        return Gathered(chosen, gate.GateEvidence(self.whole, self.min_coverage, self.budget))

    def run_after(self, reports: Sequence[TargetReport], lab: Lab) -> TargetReport:
        whole = joined(reports)
        others = files_for_other_hosts(self.target.root) if self.lists_other_hosts else ()
        whole = replace(whole, untested=(*whole.untested, *others))
        own = replace(self, whole=whole).run(lab)
        results = tuple(map(_with_every_message, own.results))
        return replace(whole, results=results, traces=(), errors=own.errors)


def _with_every_message(result: Result) -> Result:
    return replace(result, message="\n".join(member.message for member in result.places or [result]))


def run_jobs(
    jobs: Iterable[Job], lab: Lab, done: dict[int, TargetReport], new_traces: Callable[[], Traces] = Traces
) -> None:
    """Adds their reports to `done`, by the id of the job. One that is there already is not run again."""
    due = {id(job): job for job in jobs if id(job) not in done}
    gates = [job for job in due.values() if isinstance(job, GateJob)]
    due |= {id(job): job for each in gates for job in each.after if id(job) not in done}
    first = [job for job in due.values() if not isinstance(job, GateJob)]
    done.update(
        zip(map(id, first), lab.each_target(lambda job: job.run(lab, new_traces()), first), strict=True)
    )
    done.update((id(job), job.run_after([done[id(other)] for other in job.after], lab)) for job in gates)


def reports_of(
    jobs: Sequence[Job], lab: Lab, new_traces: Callable[[], Traces] = Traces
) -> list[TargetReport]:
    run_jobs(jobs, lab, done := dict[int, TargetReport](), new_traces)
    return [done[id(job)] for job in jobs]


def joined(reports: Sequence[TargetReport]) -> TargetReport:
    """Those of several suites on one target, as one."""
    whole = reduce(_both, reports)
    return replace(whole, untested=tuple(part for part in whole.untested if not _has_run(part, whole)))


def _both(first: TargetReport, second: TargetReport) -> TargetReport:
    return replace(
        first,
        results=first.results + second.results,
        coverage=first.coverage | second.coverage,
        untested=tuple(dict.fromkeys(first.untested + second.untested)),
        cost=first.cost or second.cost,
        handlers=second.handlers if first.handlers is None else first.handlers,
        is_cut_short=first.is_cut_short or second.is_cut_short,
        traces=first.traces + second.traces,
        errors={**first.errors, **second.errors},
    )


def _has_run(part: UntestedPart, report: TargetReport) -> bool:
    file, line = part.unless_line_ran or ("", 0)
    return line in report.coverage.covered.get(file, ())
