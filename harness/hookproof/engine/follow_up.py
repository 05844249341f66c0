"""Scenarios that are planned from earlier traces, and that several contracts read."""

from collections.abc import Callable
from typing import Generic, TypeVar

Evidence = TypeVar("Evidence")
Found = TypeVar("Found")


class FollowUp(Generic[Evidence, Found]):
    """Decorates the function that plays them. A contract declares `prepare=it.play`, and reads `it.of`."""

    def __init__(self, gather: Callable[[Evidence], Found]) -> None:
        self._gather = gather
        self._key = f"{gather.__module__}.{gather.__qualname__}"

    def play(self, evidence: Evidence) -> None:
        """Once for each evidence. An error waits for the judges."""
        if self._key not in vars(evidence):
            try:
                vars(evidence)[self._key] = self._gather(evidence)
            except Exception as error:
                vars(evidence)[self._key] = error

    def of(self, evidence: Evidence) -> Found:
        if self._key not in vars(evidence):
            raise RuntimeError(f"a contract that reads it must declare prepare={self._key}.play")
        found: Found | Exception = vars(evidence)[self._key]
        if isinstance(found, Exception):
            raise found
        return found
