"""The search: try the branch with the most unreached lines behind it, and go on from each new path."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Generic

from hookproof.engine.budget import Budget
from hookproof.exploration import paths
from hookproof.exploration.made_up import MadeUpWorld, Slot
from hookproof.exploration.proposals import Proposer, at
from hookproof.exploration.subject import Played, Subject, Visit
from hookproof.model.coverage import Coverage, Lines
from hookproof.source.flow.demands import Branch, Demand, Want, as_number
from hookproof.source.flow.origins import Origin
from hookproof.source.flow.reading import Place

_MOST_TRIES = 3  # of one branch
_MOST_REPEATS = 22


@dataclass(order=True)
class _Lead(Generic[Played]):
    rank: tuple[float, int]
    proposer: Proposer[Played] = field(compare=False)
    base: Visit[Played] = field(compare=False)
    branch: Branch | None = field(compare=False)  # None for what the run looked for, whatever the code says


class Explorer(Generic[Played]):
    def __init__(self, coverage: Coverage, budget: Budget) -> None:
        self.visits: list[tuple[Subject[Played], Visit[Played]]] = []
        self._budget = budget
        self._lines = places_in(coverage.lines)
        self._missed = self._lines - places_in(coverage.covered)
        self._leads: list[_Lead[Played]] = []
        self._proposers: list[Proposer[Played]] = []
        self._order = count()
        self._paths: set[object] = set()
        self._tried: set[object] = set()
        self._tries: Counter[object] = Counter()
        self._stuck: set[Subject[Played]] = set()

    def explore(self, subjects: Sequence[Subject[Played]]) -> None:
        files = {file for file, _ in self._missed}
        for subject in subjects:
            if any(script.file in files for script in subject.scripts):
                self._proposers.append(proposer := Proposer(subject))
                for visit in subject.visits:
                    self._go_on_from(proposer, visit)
        while self._leads and self._missed and not self._budget.is_spent:
            lead = heapq.heappop(self._leads)
            worth = self._worth(lead.proposer, lead.branch)
            if worth and -worth > lead.rank[0]:  # it has lost since it was queued
                heapq.heappush(self._leads, replace(lead, rank=(-worth, lead.rank[1])))
            elif worth and lead.proposer.subject not in self._stuck:
                self._follow(lead)

    def _worth(self, proposer: Proposer[Played], branch: Branch | None) -> float:
        if branch is None:
            return 0.9
        own = ((branch.file, line) for span in branch.spans for line in span if line != branch.line)
        tries = self._tries[_name_of(branch)]
        if (
            next((place for place in own if place in self._lines), None) not in self._missed
            or tries >= _MOST_TRIES
        ):
            return 0
        return len(proposer.reading.behind(branch) & self._missed) / (1 + 2 * tries)

    def _go_on_from(self, proposer: Proposer[Played], visit: Visit[Played]) -> None:
        """Unless its path was seen before: such an input is sent no more."""
        path = frozenset(places_in(visit.covered))
        known = proposer.subject, path, bool(visit.world.named("script"))
        if known in self._paths:
            return
        self._paths.add(known)
        reached = [branch for branch in proposer.reading.branches if (branch.file, branch.line) in path]
        has_looked = (visit.lacked and visit.world.settings) or visit.sought
        for branch in (*reached, None) if has_looked and not visit.world.named("script") else reached:
            if worth := self._worth(proposer, branch):
                heapq.heappush(self._leads, _Lead((-worth, next(self._order)), proposer, visit, branch))

    def _follow(self, lead: _Lead[Played]) -> None:
        proposer, base, branch = lead.proposer, lead.base, lead.branch
        if branch is None:
            self._supply(proposer, base)
            return
        files = [demand.origin for demand in branch.demands if demand.origin.kind == "file"]
        if base.sought is None and not all(paths.best_fits(origin, proposer.sought) for origin in files):
            base = self._play(proposer, base, base.world) or base  # again, to learn where it looks
        has_played = False
        for like, world in self._worlds(proposer, base, branch):
            # Only the files that we write can be varied later, so that world is tried in any case.
            is_wanted = self._worth(proposer, branch) or (world.named("file") and has_played)
            has_played |= bool(is_wanted and self._play(proposer, like, world))
        self._tries[_name_of(branch)] += has_played

    def _supply(self, proposer: Proposer[Played], base: Visit[Played]) -> None:
        """What a run looked for in vain, though no condition that was read asks for it."""
        programs = [Demand(Origin("program", name, use="exists"), Want.SOMETHING) for name in base.lacked]
        if (world := proposer.meeting(programs, base)) != base.world:
            self._play(proposer, base, world)
        sought = (
            path for path in base.sought or () if paths.may_plant(path) and not base.world.get("file", path)
        )
        for path in [path for path in sought if (proposer, path) not in self._tried][:2]:
            self._tried.add((proposer, path))
            self._play(proposer, base, proposer.planting(path, base.world))

    def _worlds(
        self, proposer: Proposer[Played], base: Visit[Played], branch: Branch
    ) -> Iterator[tuple[Visit[Played], MadeUpWorld]]:
        subject, demands = proposer.subject, branch.demands
        like = base
        if not base.world.settings:
            files = [d.origin for d in demands if d.origin.kind == "file" and d.value is not Want.NOTHING]
            yield from ((base, world) for world in subject.own_worlds(files))
        if base.world.settings and (
            sent := [d for d in demands if d.origin.kind == "input" and d.origin.keys]
        ):
            # Another of the inputs that it was sent may suit the branch, now that this world leads there.
            def suits(visit: Visit[Played]) -> int:
                found = ((at(visit.payload, d.origin.keys), d.value) for d in sent)
                return sum(2 * (now == wanted) + (now is not None) for now, wanted in found)

            like = replace(max([base, *subject.visits], key=suits), world=base.world, sought=base.sought)
        world = proposer.meeting(demands, like)
        if world != base.world or like.payload != base.payload:
            yield like, world
        stored = [
            demand
            for demand in demands
            if demand.origin.kind in ("file", "count") and demand.value is not Want.NOTHING
        ]
        if stored and base.writes and not base.world.settings and subject.has("repeats"):
            limits = [n for demand in stored if (n := as_number(demand.value)) and 2 <= n < _MOST_REPEATS]
            yield base, base.world.having(Slot("repeats"), int(max(limits, default=2)))

    def _play(
        self, proposer: Proposer[Played], like: Visit[Played], world: MadeUpWorld
    ) -> Visit[Played] | None:
        subject = proposer.subject
        attempt = subject, subject.input_of(like), world.key
        if (
            attempt in self._tried
            or subject in self._stuck
            or not self._budget.take(subject.cost(like, world))
        ):
            return None
        self._tried.add(attempt)
        if not (visit := subject.play(like, world)):
            return None
        self.visits.append((subject, visit))
        is_new = bool(self._missed & places_in(visit.covered))
        self._missed -= places_in(visit.covered)
        proposer.sought.update(dict.fromkeys(visit.sought or ()))
        if visit.is_stuck:
            self._stuck.add(subject)
        if is_new or not world.named("script"):
            self._go_on_from(proposer, visit)
        for harder in subject.harder_worlds(visit) if is_new else ():
            self._play(proposer, visit, harder)
        if is_new and visit.answers and not world.named("field"):
            # An answer that suits one event may be wrong for another that runs the same lines.
            for other in self._proposers:
                if other is not proposer and _files(other.subject) == _files(subject):
                    self._play(other, other.subject.visits[0], world)
        return visit


def _files(subject: Subject[Played]) -> set[str]:
    return {script.file for script in subject.scripts}


def _name_of(branch: Branch) -> object:
    """The same for each handler that shares its script."""
    return branch.file, branch.line, *branch.spans[:1]


def places_in(lines: Lines) -> set[Place]:
    return {(file, line) for file, numbers in lines.items() for line in numbers}
