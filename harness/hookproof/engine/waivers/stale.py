"""Apply waivers, and find those that cover nothing any more."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from hookproof.common.words import suggestion
from hookproof.engine.registry import installed_contracts
from hookproof.engine.waivers import STALE, SUITE, WAIVERS
from hookproof.engine.waivers.matching import Waiver, match, name_of
from hookproof.model.errors import CouldNotTest
from hookproof.model.results import Finding, Result, Target


@dataclass(frozen=True)
class WaivedResults:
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
def _stale(outcome: WaivedResults) -> Iterator[Finding]:
    causes = {waiver: _why_stale(waiver, outcome) for waiver in outcome.unused}
    for waiver, cause in causes.items():
        if cause:
            message = f"The waiver for `{waiver.contract}` covers nothing: {cause}."
            yield Finding(message, WAIVERS, waiver.line, "delete it, or run `hookproof waive`")
    is_in_doubt = any(_is_its_own(waiver, outcome) for waiver, cause in causes.items() if not cause)
    if is_in_doubt or all(result.status != "waived" for result in outcome.results):
        raise CouldNotTest("A contract that has a waiver was skipped, blocked or not run.")


def _is_its_own(waiver: Waiver, outcome: WaivedResults) -> bool:
    target = outcome.target
    is_for_it = waiver.surface in (None, target.surface) and waiver.target in (None, name_of(target))
    return is_for_it and any(result.contract == waiver.contract for result in outcome.results)


def _why_stale(waiver: Waiver, outcome: WaivedResults) -> str | None:
    if waiver.has_lost_its_place(outcome.target.root):
        return f"its line is no longer in {waiver.file}"
    if waiver.is_orphan:
        return "its scenario was renamed or deleted"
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
