"""Time as a plugin would have it on an idle machine. Every limit that can reach a verdict is held to this."""

import time
from collections.abc import Callable

from hookproof.model.sandbox import Usage
from hookproof.sandbox.usage import crowding

TICK = 0.1
MOST_LOST = 60.0  # seconds that one wait is put off for the machine's sake

Watch = Callable[[], Usage]


def stretched(seconds: float) -> float:
    """For a limit that must be set beforehand, such as a socket's."""
    return min(seconds * crowding(), seconds + MOST_LOST)


class Stopwatch:
    """Counts the time that processes sleep or work, and not the time that they wait for a core.

    Read it about once a tick. The kernel's own figure for that wait ends with each process, and a script
    starts dozens. So each look asks whether any is runnable, and the processor time is then taken off.
    With nothing to `watch`, it runs slow by as much as the machine is crowded.
    """

    def __init__(self, watch: Watch | None = None) -> None:
        self._watch = watch
        self._started = self._looked = time.monotonic()
        self.cpu_seconds: float | None = None
        self.lost = 0.0

    def read(self) -> float:
        now = time.monotonic()
        if (span := now - self._looked) >= TICK:
            self._looked = now
            self.lost = min(max(self.lost + self._lost_in(span), 0), MOST_LOST)
        return now - self._started - self.lost

    def _lost_in(self, span: float) -> float:
        """Below 0 where they sleep now and have worked, which evens out the looks that found them at work."""
        if self._watch is None:
            return span - span / crowding()
        usage, before = self._watch(), self.cpu_seconds
        self.cpu_seconds = usage.cpu_seconds
        if usage.is_runnable is None:
            return 0 if usage.cpu_seconds == before else span - span / crowding()
        worked = 0 if before is None else min(max(usage.cpu_seconds - before, 0), span)
        return span * usage.is_runnable - worked
