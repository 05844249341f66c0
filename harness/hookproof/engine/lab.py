"""What a suite gathers its evidence with: sandboxes, threads, and the user's choice of host."""

import math
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from copy import copy
from typing import Any, Self

from hookproof.common.signals import stops_deferred
from hookproof.engine.budget import Budget
from hookproof.engine.memory import Memory
from hookproof.engine.scheduler import Item, Output, Scheduler
from hookproof.engine.traces import Traces
from hookproof.model.errors import Blocked, UsageError
from hookproof.sandbox.box import ended_early
from hookproof.sandbox.isolation import choose_isolation
from hookproof.sandbox.levels import LANDLOCK, NAMESPACE, PORTABLE
from hookproof.sandbox.sandboxes import Sandboxes

SIMULATED = "simulated"
REAL = "real"
HOSTS = (SIMULATED, REAL)


class Lab:
    """Open it with `with`. A signal cancels its work at once, and takes effect when it has cleaned up."""

    def __init__(
        self,
        isolation: str | None = None,
        jobs: int | None = None,
        progress: Callable[[str], None] | None = None,
        *,
        update_snapshots: bool = False,
        host: str = SIMULATED,
        deep: bool = False,
    ) -> None:
        if host not in HOSTS:
            raise UsageError(f"host must be {' or '.join(HOSTS)}, not {host!r}")
        if host == REAL and isolation in (LANDLOCK, PORTABLE):
            raise Blocked(
                "A real host runs only under namespace isolation.", f"leave out --isolation {isolation}"
            )
        self._scheduler = Scheduler(jobs, progress)
        self.sandboxes = Sandboxes(choose_isolation(isolation or (NAMESPACE if host == REAL else None)))
        self.host, self.update_snapshots, self.is_deep = host, update_snapshots, deep
        self.budgets: list[Budget] = []
        self.real_hosts: dict[str, str] = {}  # by surface, the name and version of each that was opened
        self.traces = Traces()
        self.memory: Memory | None = None  # with --watch
        self._plays: dict[Hashable, Future[Any]] = {}
        self._clean_ups = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            opened.enter_context(stops_deferred(self.sandboxes.cancel))
            opened.enter_context(self.sandboxes.ready())
            self._clean_ups.push(opened.pop_all())
        return self

    def __exit__(self, *_: object) -> None:
        with self._clean_ups:
            self.sandboxes.cancel()
            self._scheduler.close()

    def on_close(self, clean_up: Callable[[], object]) -> None:
        """The last one given is done first."""
        self._clean_ups.callback(clean_up)

    def for_one_job(self, traces: Traces | None = None) -> Self:
        """The same lab, with plays and traces of its own."""
        own = copy(self)
        own._plays, own.traces, own.budgets = {}, traces or Traces(), []
        return own

    def budget(self, runs: int) -> Budget:
        """Room for that many runs, or with --deep for any number."""
        self.budgets.append(Budget(math.inf if self.is_deep else runs))
        return self.budgets[-1]

    def each_target(self, work: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
        def unless_cancelled(item: Item) -> Output:
            self._require_open()
            return work(item)

        done = self._scheduler.each_target(unless_cancelled, items)
        self._require_open()  # what was cut short must not be taken for a result
        return done

    def start(
        self, label: str, work: Callable[[], Output], *, key: Hashable = None, mostly_waits: bool = False
    ) -> Future[Output]:
        """Start a scenario. Those with one `key` are played once, however many contracts ask for them."""
        key = object() if key is None else key
        if key not in self._plays:
            self._require_open()
            self._plays[key] = self._scheduler.submit(label, work, mostly_waits=mostly_waits)
        return self._plays[key]

    def wait(self) -> list[Future[Any]]:
        """All that were started, in that order, once they have ended."""
        for future in (started := list(self._plays.values())):
            with suppress(CancelledError):  # `wait` never hears of those that a closing pool cancels
                future.exception()
        return started

    def _require_open(self) -> None:
        if self.sandboxes.is_cancelled:
            raise ended_early("cancelled")
