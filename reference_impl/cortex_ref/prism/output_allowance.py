"""How much a server may send from the start of one call to the start of the next."""

from collections.abc import Callable

MOST_BYTES = 16 * 1024 * 1024
MOST_MESSAGES = 20_000


class OutputAllowance:
    def __init__(self, on_flood: Callable[[str], None]) -> None:
        self._on_flood = on_flood
        self._flooded = False
        self.allow_for(1)

    def allow_for(self, calls: int) -> None:
        self._bytes, self._messages = MOST_BYTES * calls, MOST_MESSAGES * calls

    def admits(self, size: int = 0, messages: int = 0) -> bool:
        self._bytes -= size
        self._messages -= messages
        if not self._flooded and min(self._bytes, self._messages) < 0:
            self._flooded = True
            limit = f"{MOST_BYTES >> 20} MiB" if self._bytes < 0 else f"{MOST_MESSAGES} messages"
            self._on_flood(f"sent more than {limit} for one call, and was cut off")
        return not self._flooded
