"""One target and one suite: gather, then judge, then apply the author's waivers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from hookproof.engine.gathering import Gathered, gather
from hookproof.engine.grouping import grouped
from hookproof.engine.judging import Judging
from hookproof.engine.lab import REAL, SIMULATED, Lab
from hookproof.engine.traces import Traces
from hookproof.engine.waivers import STALE
from hookproof.engine.waivers.matching import Waiver
from hookproof.engine.waivers.stale import WaivedResults
from hookproof.model.cost import Costs
from hookproof.model.errors import Blocked, NotExercised
from hookproof.model.results import Result, Target, TargetReport, UntestedPart
from hookproof.model.suite import Contract, Suite


@dataclass(frozen=True)
class Job:
    """The contracts of one suite that apply to one target."""

    target: Target
    suite: Suite[Any]
    contracts: tuple[Contract[Any], ...]  # with waivers, the last is `waiver.stale`
    waivers: tuple[Waiver, ...] = ()
    error: Exception | None = None  # what keeps it from running at all
    is_whole: bool = True  # --only has left out none of its contracts

    def run(self, lab: Lab, traces: Traces | None = None) -> TargetReport:
        """Raises nothing: whatever goes wrong is among the results."""
        lab = lab.for_one_job(traces)
        target, host, note = self.target, self.suite.host, ""
        if lab.host == REAL and self.suite.is_only_simulated():
            lab.host, lab.real_hosts = SIMULATED, {}
            note = " (the contracts ran in the simulation)"
        untested: tuple[UntestedPart, ...] = ()
        cost: Costs = {}
        handlers = None
        judging = Judging(self.suite, target, lab.sandboxes.disk)
        try:
            gathered = self.gather(lab)
            results = judging.results(gathered)
            untested = tuple(dict.fromkeys(self._ask(gathered, judging, "untested") or ()))
            cost = self._ask(gathered, judging, "cost") or {}
            if hasattr(gathered.evidence, "handled"):
                handlers = self._ask(gathered, judging, "handled")
            if self.waivers:
                results = self._with_waivers(results, gathered.evidence, judging, lab)
            host = self._host(lab) + note
        except Exception as error:
            results = [judging.blocked(contract.id, error) for contract in self.contracts]
        if target.surface in lab.real_hosts:
            results = [replace(r, rerun=r.rerun and f"{r.rerun} --host real") for r in results]
        report = TargetReport(
            target.path,
            target.surface,
            lab.sandboxes.isolation,
            host,
            (*grouped(results),),
            untested=untested,
            cost=cost,
            handlers=None if handlers is None else tuple(handlers),
            is_cut_short=any(budget.is_spent for budget in lab.budgets),
        )
        findings = [result for result in results if result.status not in ("pass", "skip")]
        shown = lab.traces.worth_showing({clue for r in findings for clue in (r.contract, r.rerun)})
        return replace(
            report,
            root=target.root,
            entry=target.entry,
            errors=judging.errors,
            coverage=lab.traces.coverage,
            traces=(*shown,),
        )

    def gather(self, lab: Lab) -> Gathered:
        if self.error:
            raise self.error
        chosen = [contract for contract in self.contracts if contract.id != STALE]
        return gather(chosen, self.suite.study(self.target, lab), lab)

    def _ask(self, gathered: Gathered, judging: Judging, method: str) -> Any:
        """Only of a whole suite, since what the other contracts would have played is not there to read."""
        if self.is_whole and not judging.errors:
            with suppress(Blocked, NotExercised):  # its contracts have said the same
                answer: Any = getattr(gathered.evidence, method, tuple)()
                return answer if isinstance(answer, Mapping) else list(answer)
        return None

    def _with_waivers(
        self, results: list[Result], evidence: object, judging: Judging, lab: Lab
    ) -> list[Result]:
        outcome = WaivedResults.of(self.target, self.waivers, results)
        if outcome.unused:
            # Whether a waiver is stale must not depend on which contracts were chosen.
            chosen = {contract.id for contract in self.contracts}
            others = [c for c in self.suite.contracts_for(self.target) if c.id not in chosen]
            more = judging.results(gather(others, evidence, lab))
            outcome = WaivedResults.of(self.target, self.waivers, results + more)
        return [*outcome.results[: len(results)], *judging.results(Gathered(self.contracts[-1:], outcome))]

    def _host(self, lab: Lab) -> str:
        stands_for = self.suite.host_for(self.target)
        if lab.host != REAL:
            return stands_for
        return lab.real_hosts.get(self.target.surface, f"{stands_for} (no real host was run)")
