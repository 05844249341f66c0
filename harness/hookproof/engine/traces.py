"""What a report gets of one job's traces: their coverage, and as much of them as it has room for."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from hookproof.engine.excerpts import excerpt_of
from hookproof.model.coverage import Coverage
from hookproof.model.host import OwnScenario, OwnTrace, TraceKeeper
from hookproof.model.trace import Handler, Trace


class Traces:
    def __init__(self, room: int = 0, store: TraceKeeper | None = None) -> None:
        """`room` is in characters, and 0 where no report will draw them."""
        self._room, self._store, self._excerpts = room, store, list[Trace]()
        self._coverages: list[Coverage] = []

    @property
    def coverage(self) -> Coverage:
        return reduce(or_, self._coverages, Coverage())

    def add_coverage(self, coverage: Coverage) -> None:
        """For code that runs outside any trace."""
        self._coverages.append(coverage)

    def trace_of(
        self, scenario: OwnScenario, play: Callable[[OwnScenario], OwnTrace], handlers: Sequence[Handler]
    ) -> OwnTrace:
        trace = self._store.trace_of(scenario, play, handlers) if self._store else play(scenario)
        self.add_coverage(trace.coverage)
        if self._room:
            self._excerpts.append(excerpt_of(trace))
        return trace

    def worth_showing(self, clues: Collection[str | None]) -> list[Trace]:
        """As many as fit, and always what `clues` name: a scenario or a rerun command."""
        shown, room = [], self._room
        for trace in sorted(self._excerpts, key=lambda t: (t.scenario.name not in clues, repr(t.scenario))):
            if (size := len(repr(trace))) <= room or trace.scenario.name in clues:
                shown.append(trace)
                room -= size
            elif firings := [
                f for f in trace.firings if any(run.rerun and run.rerun in clues for run in f.runs)
            ]:
                shown.append(replace(trace, firings=firings, requests=()))
        return shown
