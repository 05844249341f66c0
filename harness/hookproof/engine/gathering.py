"""The first phase of a job: start all that the chosen contracts declare, and wait for it."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from hookproof.engine.lab import Lab
from hookproof.engine.unchecked import raise_refusal
from hookproof.model.errors import Blocked, NotExercised
from hookproof.model.suite import Contract


@dataclass(frozen=True)
class Gathered:
    """All that judging needs."""

    contracts: Sequence[Contract[Any]]
    evidence: object
    errors: dict[str, Exception] = field(default_factory=dict)  # by contract, what its `prepare` raised


def gather(contracts: Sequence[Contract[Any]], evidence: object, lab: Lab) -> Gathered:
    """Every contract starts its scenarios before any goes on to its follow-ups."""
    gathered = Gathered(contracts, evidence)
    for _ in zip_longest(*(_rounds(contract, gathered) for contract in contracts)):
        lab.wait()
    lab.wait()
    return gathered


def _rounds(contract: Contract[Any], gathered: Gathered) -> Iterator[object]:
    """Pauses wherever the contract's `prepare` yields."""
    try:
        raise_refusal(gathered.errors.values())
        with suppress(Blocked, NotExercised):  # its judge meets the same, perhaps after other findings
            if contract.prepare and isinstance(rounds := contract.prepare(gathered.evidence), Generator):
                yield from rounds
    except Exception as error:
        gathered.errors[contract.id] = error
