"""The threads of one run: some for targets, and some for the scenarios that those wait for."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from hookproof.model.errors import Blocked, Disturbed, UsageError

MOST_REPLAYS = 5  # of work that the machine's load disturbed

Item = TypeVar("Item")
Output = TypeVar("Output")


class Scheduler:
    def __init__(self, jobs: int | None, progress: Callable[[str], None] | None) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError("jobs must be at least 1")
        jobs = jobs or min(os.cpu_count() or 1, 8)
        self._progress = progress or (lambda _: None)
        self._targets = ThreadPoolExecutor(jobs)
        self._workers = ThreadPoolExecutor(jobs)
        self._waiters = ThreadPoolExecutor(jobs * 4 if jobs > 1 else 1)

    def each_target(self, work: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
        return list(self._targets.map(work, items))

    def submit(self, label: str, work: Callable[[], Output], *, mostly_waits: bool = False) -> Future[Output]:
        """Run a scenario, and again if it is Disturbed. One that mostly waits takes up no core's worker."""

        def announced() -> Output:
            self._progress(label)
            return undisturbed(work)

        return (self._waiters if mostly_waits else self._workers).submit(announced)

    def close(self) -> None:
        for wait in (False, True):
            for pool in (self._workers, self._waiters, self._targets):
                pool.shutdown(wait=wait, cancel_futures=True)


def undisturbed(work: Callable[[], Output]) -> Output:
    """`work` must start from nothing each time: with a new fake, if the fake remembers."""
    for _ in range(MOST_REPLAYS):
        with suppress(Disturbed):
            return work()
    try:
        return work()
    except Disturbed as disturbed:
        raise Blocked(str(disturbed), disturbed.hint) from None  # so that work which awaits this gives up too
