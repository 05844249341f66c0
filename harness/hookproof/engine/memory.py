"""The runs and traces that one check of `--watch` leaves for the next."""

from collections import Counter
from collections.abc import Hashable
from threading import Lock

_KEPT_FOR = 8  # checks


class Memory:
    def __init__(self) -> None:
        self._kept: dict[Hashable, tuple[int, object]] = {}  # each with the last check that used it
        self._asked: Counter[str] = Counter()
        self._check, self._lock = 0, Lock()

    def next_check(self) -> None:
        """What a few checks have not used is dropped. A half-written save must not cost all the rest."""
        self._check, self._asked = self._check + 1, Counter()
        self._kept = {key: kept for key, kept in self._kept.items() if self._check - kept[0] <= _KEPT_FOR}

    def key_for(self, description: str) -> Hashable:
        """A run that is made twice, to see whether it varies, is kept twice."""
        with self._lock:
            self._asked[description] += 1
            return description, self._asked[description]

    def recall(self, key: Hashable) -> object:
        return self._kept.get(key, (0, None))[1]

    def keep(self, key: Hashable, value: object) -> None:
        with self._lock:
            self._kept[key] = self._check, value
