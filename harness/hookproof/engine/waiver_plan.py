"""Hand each job the waivers that concern it."""

from collections.abc import Sequence, Set
from dataclasses import replace
from pathlib import Path

from hookproof.engine.job import Job
from hookproof.engine.waivers.matching import Waiver, read_waivers
from hookproof.model.errors import UsageError


def with_waivers(jobs: Sequence[Job]) -> list[Job]:
    """Each gets those of its contracts. A folder's first job also gets those that no job has a use for."""
    by_root: dict[Path, list[int]] = {}
    for index, job in enumerate(jobs):
        if not job.error:
            by_root.setdefault(job.target.root, []).append(index)
    shares: list[list[Waiver]] = [[] for _ in jobs]
    errors = [job.error for job in jobs]
    for root, indexes in by_root.items():
        try:
            waivers = read_waivers(root)
        except UsageError as error:
            waivers = []
            for index in indexes:
                errors[index] = error
        ids = {contract.id for index in indexes for contract in jobs[index].contracts}
        for waiver in (replace(waiver, is_orphan=_is_orphan(waiver, ids, root)) for waiver in waivers):
            for index in [n for n in indexes if _could_use(jobs[n], waiver)] or indexes[:1]:
                shares[index].append(waiver)
    return [replace(job, waivers=tuple(shares[n]), error=errors[n]) for n, job in enumerate(jobs)]


def _is_orphan(waiver: Waiver, ids: Set[str], root: Path) -> bool:
    """Scenario files may lie anywhere, so that this run has not met a scenario is not enough."""
    if not waiver.contract.startswith("scenario.") or waiver.contract in ids:
        return False
    file_was_read = waiver.contract.rpartition(".")[0] in {id.rpartition(".")[0] for id in ids}
    return file_was_read or bool(waiver.file and not (root / waiver.file).exists())


def _could_use(job: Job, waiver: Waiver) -> bool:
    return waiver.surface in (None, job.target.surface) and any(
        c.id == waiver.contract for c in job.contracts
    )
