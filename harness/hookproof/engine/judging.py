"""The second phase of a job: turn what was gathered into results. It has no lab, and starts nothing."""

from dataclasses import replace
from shlex import join
from typing import Any

from hookproof.engine.gathering import Gathered
from hookproof.engine.server_targets import arguments_naming
from hookproof.engine.unchecked import cause_of, raise_refusal, result_of
from hookproof.model.errors import Blocked
from hookproof.model.results import Result, Target
from hookproof.model.suite import Contract, Suite
from hookproof.sandbox.disk_space import Disk, met_a_full_disk


class Judging:
    """Make it before gathering: what was found while the disk filled may be the disk's doing."""

    def __init__(self, suite: Suite[Any], target: Target, disk: Disk) -> None:
        self._suite, self._target, self._disk = suite, target, disk
        self._fills_at_start = disk.times_filled()
        self.errors: dict[str, Exception] = {}  # by contract; the user's mistakes and hookproof's bugs

    def results(self, gathered: Gathered) -> list[Result]:
        results, fills_now = [], self._disk.times_filled()
        for contract in gathered.contracts:
            if error := gathered.errors.get(contract.id):
                results.append(self.blocked(contract.id, error))
            else:
                # What filled the disk for other contracts says nothing against one that declares nothing.
                fills = self._fills_at_start if contract.prepare else fills_now
                results += self._judge(contract, gathered.evidence, fills)
        return results

    def blocked(self, contract: str, error: Exception) -> Result:
        has_filled = self._disk.times_filled() != self._fills_at_start
        if met_a_full_disk(error) or (has_filled and not isinstance(error, Blocked)):
            error = self._disk.full
        if not isinstance(error := cause_of(error, self._target.root), Blocked):
            self.errors[contract] = error
        return result_of(contract, error)

    def _judge(self, contract: Contract[Any], evidence: object, fills_before: int) -> list[Result]:
        try:
            raise_refusal(() if self._suite.follows else self.errors.values())  # scenarios stand alone
            results = contract.results(evidence)
        except Exception as error:
            results = [self.blocked(contract.id, error)]
        # Some evidence is gathered in scratch folders outside any sandbox.
        if any(r.status in ("fail", "warn") for r in results) and self._disk.times_filled() != fills_before:
            results = [self.blocked(contract.id, self._disk.full)]
        by_name = [] if self._suite.applies(self._target) else ["--suite", self._suite.name]
        by_name += ["--for", self._target.surface] * self._target.is_undeclared
        again = join(["hookproof", "check", *arguments_naming(self._target), *by_name, "--only", contract.id])
        return [r if r.rerun or r.status in ("pass", "skip") else replace(r, rerun=again) for r in results]
