"""Further starts that depend on what the probe saw."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Generic, TypeVar

from hookproof.engine.budget import Budget
from hookproof.engine.lab import Lab
from hookproof_contracts.mcp.evidence import McpEvidence
from hookproof_contracts.mcp.probed_server import ProbedServer

Found = TypeVar("Found")

MOST_STARTS = 16  # for all the servers of a plugin


class ServerFollowUp(Generic[Found]):
    """As `FollowUp`, for each server. They take turns, so that the budget is spent in a fixed order."""

    def __init__(self, gather: Callable[[ProbedServer, Lab, Budget], Found]) -> None:
        self._gather = gather

    def play(self, evidence: McpEvidence) -> Iterator[None]:
        yield from evidence.gather()
        waiting = [subject for subject in evidence.subjects if self not in subject.follow_ups]
        budget = evidence.lab.budget(MOST_STARTS) if waiting else Budget(0)
        for subject in waiting:
            work = partial(self._gather, subject, evidence.lab, budget)
            label = f"{subject.server.name}: {self._gather.__name__.replace('_', ' ')}"
            subject.follow_ups[self] = evidence.lab.start(label, work, mostly_waits=True)
            subject.follow_ups[self].exception()

    def of(self, subject: ProbedServer) -> Found:
        found: Future[Found] = subject.follow_ups[self]
        return found.result()
