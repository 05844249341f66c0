"""Explore a plugin, and give each fault in the smallest world that shows it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from hookproof.engine.budget import Budget
from hookproof.engine.lab import REAL, Lab
from hookproof.exploration.explorer import Explorer
from hookproof.exploration.subject import Played, Subject, Visit
from hookproof.model.coverage import Coverage
from hookproof.model.errors import CouldNotTest, NotExercised

Fault = TypeVar("Fault", bound=Hashable)
MOST_RUNS = 80  # for one plugin
_MOST_RUNS_TO_SHRINK = 20


@dataclass(frozen=True)
class Explored(Generic[Fault, Played]):
    runs: int
    found: dict[Fault, tuple[Subject[Played], Visit[Played]]]

    @property
    def faults(self) -> dict[Fault, Visit[Played]]:
        if not self.runs:
            raise NotExercised("No line that was missed asks for another world.")
        return {fault: visit for fault, (_, visit) in self.found.items()}


def explore(
    lab: Lab,
    subjects: Sequence[Subject[Played]],
    coverage: Coverage,
    fault_in: Callable[[Visit[Played]], Fault | None],
) -> Explored[Fault, Played]:
    ran, lines = coverage.counts
    # A plugin may execute what it reads.
    if ran < lines and not lab.sandboxes.is_confined:
        raise CouldNotTest("Made-up worlds are not played under `portable` isolation.")
    if lab.host == REAL:
        raise NotExercised("Only the simulated host plays made-up worlds.")
    explorer = Explorer[Played](coverage, lab.budget(MOST_RUNS))
    explorer.explore(subjects)
    found: dict[Fault, tuple[Subject[Played], Visit[Played]]] = {}
    budget = lab.budget(_MOST_RUNS_TO_SHRINK)
    for subject, visit in explorer.visits:
        if visit.world.settings and (fault := fault_in(visit)) and fault not in found:
            found[fault] = subject, _smallest(subject, visit, fault_in, budget)
    return Explored(len(explorer.visits), found)


def _smallest(
    subject: Subject[Played],
    visit: Visit[Played],
    fault_in: Callable[[Visit[Played]], object],
    budget: Budget,
) -> Visit[Played]:
    fault = fault_in(visit)
    for slot in visit.world.settings:
        world = visit.world.having(slot, None)
        without = subject.play(visit, world) if budget.take(subject.cost(visit, world)) else None
        visit = without if without and fault_in(without) == fault else visit
    return visit
