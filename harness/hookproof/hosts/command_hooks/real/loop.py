"""One thread decides everything. Others only read sockets, and post what they read."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_TICK = 0.05


class Loop:
    def __init__(self) -> None:
        self._posted: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._held: list[tuple[Callable[[], object], Callable[[], object]]] = []
        self.last_post = time.monotonic()

    def post(self, work: Callable[[], object]) -> None:
        """Safe from any thread."""
        self._posted.put(work)

    def read(self, reader: Callable[[], object]) -> None:
        """Run `reader` in a thread of its own, until its socket closes."""

        def quietly() -> None:
            with suppress(OSError, ValueError):
                reader()

        threading.Thread(target=quietly, daemon=True).start()

    def when(self, condition: Callable[[], object], work: Callable[[], object]) -> None:
        self._held.append((condition, work))

    def run_until(self, done: Callable[[], object], each_tick: Callable[[], object]) -> None:
        next_tick = time.monotonic() + _TICK
        while True:
            for held in [held for held in self._held if held[0]()]:
                self._held.remove(held)
                held[1]()
            if done():
                return
            try:
                work = self._posted.get(timeout=_TICK)
            except queue.Empty:
                pass
            else:
                self.last_post = time.monotonic()
                work()
            if time.monotonic() >= next_tick:
                each_tick()
                next_tick = time.monotonic() + _TICK
