"""Apply waivers, and find those that cover nothing any more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from hookproof.core.errors import NotExercised, UsageError
from hookproof.core.job import Job
from hookproof.core.records import dataclass
from hookproof.core.results import Finding, Result, Target
from hookproof.core.suite import installed_contracts
from hookproof.core.waivers import STALE, SUITE, WAIVERS
from hookproof.core.waivers.matching import Waiver, match, name_of, read_waivers
from hookproof.core.words import suggestion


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
        for waiver in waivers:
            for index in [n for n in indexes if _could_use(jobs[n], waiver)] or indexes[:1]:
                shares[index].append(waiver)
    return [replace(job, waivers=tuple(shares[n]), error=errors[n]) for n, job in enumerate(jobs)]


def _could_use(job: Job, waiver: Waiver) -> bool:
    return waiver.surface in (None, job.target.surface) and any(
        c.id == waiver.contract for c in job.contracts
    )


@dataclass(frozen=True)
class Outcome:
    target: Target
    results: Sequence[Result]
    unused: Sequence[Waiver]

    @classmethod
    def of(cls, target: Target, waivers: Sequence[Waiver], results: Sequence[Result]) -> Self:
        matched = match(target, waivers, results)
        waived = [
            replace(result, status="waived", reason=matched[index].reason) if index in matched else result
            for index, result in enumerate(results)
        ]
        return cls(target, waived, [waiver for waiver in waivers if waiver not in matched.values()])


@SUITE.contract(
    STALE,
    "Each waiver still covers a finding.",
    source="A waiver that outlives its fault would hide that fault's return.",
    level="warn",
)
def _stale(outcome: Outcome) -> Iterator[Finding]:
    causes = {waiver: _why_stale(waiver, outcome) for waiver in outcome.unused}
    for waiver, cause in causes.items():
        if cause:
            message = f"The waiver for `{waiver.contract}` covers nothing: {cause}."
            yield Finding(message, WAIVERS, waiver.line, "delete it, or run `hookproof waive`")
    is_in_doubt = any(_is_its_own(waiver, outcome) for waiver, cause in causes.items() if not cause)
    if is_in_doubt or all(result.status != "waived" for result in outcome.results):
        raise NotExercised("A contract that has a waiver was skipped, blocked or not run.")


def _is_its_own(waiver: Waiver, outcome: Outcome) -> bool:
    target = outcome.target
    is_for_it = waiver.surface in (None, target.surface) and waiver.target in (None, name_of(target))
    return is_for_it and any(result.contract == waiver.contract for result in outcome.results)


def _why_stale(waiver: Waiver, outcome: Outcome) -> str | None:
    if waiver.has_lost_its_place(outcome.target.root):
        return f"its line is no longer in {waiver.file}"
    if _is_its_own(waiver, outcome):
        # A hook that lacks a tool may pass other contracts by doing nothing.
        doubts = (
            r.status == "blocked" or (r.status, r.contract) == ("skip", waiver.contract)
            for r in outcome.results
        )
        return None if any(doubts) else "the finding is gone, or has changed"
    # The author's own scenarios may lie anywhere, so this run need not have met them.
    if not waiver.contract.startswith("scenario.") and waiver.contract not in (
        known := installed_contracts()
    ):
        return f"there is no such contract{suggestion(waiver.contract, known)}"
    return None
