"""Judge one target by the contracts of one suite, and apply its author's waivers."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from shlex import join
from typing import Any

from hookproof.engine.lab import REAL, Lab
from hookproof.engine.server_targets import arguments_naming
from hookproof.engine.unchecked import cause_of, result_of
from hookproof.engine.waivers import STALE
from hookproof.engine.waivers.matching import Waiver
from hookproof.engine.waivers.stale import WaivedResults
from hookproof.model.errors import Blocked, NotExercised, UsageError
from hookproof.model.results import Result, Target, TargetReport
from hookproof.model.suite import Contract, Suite
from hookproof.sandbox.disk_space import met_a_full_disk


@dataclass(frozen=True)
class Job:
    """The contracts of one suite that apply to one target."""

    target: Target
    suite: Suite[Any]
    contracts: tuple[Contract[Any], ...]  # with waivers, the last is `waiver.stale`
    waivers: tuple[Waiver, ...] = ()
    error: Exception | None = None  # what keeps it from running at all

    def run(self, lab: Lab, timeline_room: int = 0) -> TargetReport:
        """Raises nothing: whatever goes wrong is among the results."""
        lab = lab.for_one_job(timeline_room)
        target, judging, host = self.target, _Judging(self, lab), self.suite.host
        try:
            results, host = judging.results(), self._host(lab)
        except Exception as error:
            results = [judging.blocked(contract.id, error) for contract in self.contracts]
        if target.surface in lab.real_hosts:
            results = [replace(r, rerun=r.rerun and f"{r.rerun} --host real") for r in results]
        report = TargetReport(target.path, target.surface, lab.sandboxes.isolation, host, (*results,))
        findings = [result for result in results if result.status not in ("pass", "skip")]
        shown = lab.timelines.worth_showing({clue for r in findings for clue in (r.contract, r.rerun)})
        return replace(
            report, root=target.root, entry=target.entry, errors=judging.errors, timelines=(*shown,)
        )

    def _host(self, lab: Lab) -> str:
        stands_for = self.suite.host_for(self.target)
        if lab.host != REAL:
            return stands_for
        return lab.real_hosts.get(self.target.surface, f"{stands_for} (no real host was run)")


class _Judging:
    """One run of a job."""

    def __init__(self, job: Job, lab: Lab) -> None:
        self._job, self._lab = job, lab
        self._times_filled = lab.sandboxes.disk.times_filled()
        self.errors: dict[str, Exception] = {}

    def results(self) -> list[Result]:
        job = self._job
        if job.error:
            raise job.error
        evidence = job.suite.study(job.target, self._lab)
        results = self._judge_all([contract for contract in job.contracts if contract.id != STALE], evidence)
        return self._with_waivers(results, evidence) if job.waivers else results

    def blocked(self, contract: str, error: Exception) -> Result:
        if met_a_full_disk(error) or (not isinstance(error, Blocked) and self._disk_has_filled()):
            error = self._lab.sandboxes.disk.full
        if not isinstance(error := cause_of(error, self._job.target.root), Blocked):
            self.errors[contract] = error
        return result_of(contract, error)

    def _require_accepted(self) -> None:
        """A plugin past a limit would cost each contract the same time again. Scenarios stand alone."""
        for error in () if self._job.suite.follows else self.errors.values():
            if isinstance(error, UsageError):
                raise error

    def _disk_has_filled(self) -> bool:
        return self._lab.sandboxes.disk.times_filled() != self._times_filled

    def _with_waivers(self, results: list[Result], evidence: object) -> list[Result]:
        job = self._job
        outcome = WaivedResults.of(job.target, job.waivers, results)
        if outcome.unused:
            # Whether a waiver is stale must not depend on which contracts were chosen.
            chosen = {contract.id for contract in job.contracts}
            others = [c for c in job.suite.contracts_for(job.target) if c.id not in chosen]
            outcome = WaivedResults.of(job.target, job.waivers, results + self._judge_all(others, evidence))
        return [*outcome.results[: len(results)], *self._judge(job.contracts[-1], outcome)]

    def _judge_all(self, contracts: Sequence[Contract[Any]], evidence: object) -> list[Result]:
        unprepared = {}
        for contract in contracts:
            try:
                with suppress(Blocked, NotExercised):  # its judge meets the same
                    if contract.prepare:
                        contract.prepare(evidence)
            except Exception as error:
                unprepared[contract.id] = [self.blocked(contract.id, error)]
        return [result for c in contracts for result in unprepared.get(c.id) or self._judge(c, evidence)]

    def _judge(self, contract: Contract[Any], evidence: object) -> Iterable[Result]:
        try:
            self._require_accepted()
            results = contract.results(evidence)
        except Exception as error:
            results = [self.blocked(contract.id, error)]
        # Some evidence is gathered in scratch folders outside any sandbox.
        if any(result.status in ("fail", "warn") for result in results) and self._disk_has_filled():
            results = [self.blocked(contract.id, self._lab.sandboxes.disk.full)]
        suite, target = self._job.suite, self._job.target
        by_name = [] if suite.applies(target) else ["--suite", suite.name]
        again = join(["hookproof", "check", *arguments_naming(target), *by_name, "--only", contract.id])
        return (r if r.rerun or r.status in ("pass", "skip") else replace(r, rerun=again) for r in results)
