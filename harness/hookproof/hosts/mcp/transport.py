"""What the transports share: bounded input, and waiting that allows for a loaded machine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

from hookproof.hosts.mcp.record import ExchangeEnding, HttpReply, Record
from hookproof.sandbox.clock import TICK, Stopwatch, Watch

MIB = 1024**2
LARGEST_MESSAGE = 10 * MIB
MOST_BYTES = 32 * MIB  # on one connection
MOST_LINES = 200_000
_LONGEST_EXTENSION = 30.0


class Ended(Exception):
    """Nothing more will come. The message completes "The server ..."."""

    def __init__(self, ending: ExchangeEnding, message: str = "") -> None:
        super().__init__(message)
        self.ending = ending


class InputMeter:
    def __init__(self) -> None:
        self.bytes = self._lines = 0

    def count(self, chunk: bytes, message_size: int) -> None:
        self.bytes += len(chunk)
        self._lines += chunk.count(b"\n")
        if message_size > LARGEST_MESSAGE:
            raise Ended(ExchangeEnding.RUNAWAY, f"sent more than {LARGEST_MESSAGE // MIB} MiB in one message")
        if self.bytes > MOST_BYTES:
            raise Ended(ExchangeEnding.RUNAWAY, f"sent more than {MOST_BYTES // MIB} MiB")
        if self._lines > MOST_LINES:
            raise Ended(ExchangeEnding.RUNAWAY, f"sent more than {MOST_LINES:,} lines")


class Splitter:
    def __init__(self, meter: InputMeter) -> None:
        self._meter = meter
        self.rest = bytearray()

    def lines(self, chunk: bytes) -> list[bytes]:
        self._meter.count(chunk, len(self.rest))
        self.rest += chunk
        if b"\n" not in chunk:
            return []
        *lines, rest = bytes(self.rest).split(b"\n")
        self.rest = bytearray(rest)
        return [line.removesuffix(b"\r") for line in lines]


class Patience:
    """A limit on the server's own time, which is put off while the server still works."""

    def __init__(self, seconds: float, is_busy: Callable[[], bool], watch: Watch | None) -> None:
        self._is_busy, self.stopwatch = is_busy, Stopwatch(watch)
        self._due = seconds
        self._latest = seconds + min(3 * seconds, _LONGEST_EXTENSION)

    def shorten(self, seconds: float) -> None:
        self._due = min(self._due, self.stopwatch.read() + seconds)

    def lasts(self) -> bool:
        now = self.stopwatch.read()
        if self._due <= now < self._latest and self._is_busy():
            self._due = now + 5 * TICK
        return now < self._due


class Line(ABC):
    prompt: float  # seconds for an answer that takes no work
    watch: Watch | None = None  # of the server's processes, where they can be seen

    def __init__(self, transport: str) -> None:
        self.record, self.meter = Record(transport), InputMeter()

    @abstractmethod
    def send(self, data: bytes, headers: Mapping[str, str], *, is_request: bool) -> HttpReply | None: ...

    @abstractmethod
    def receive(self) -> bytes | None:
        """The next message, or None after a tick without one. Raises Ended."""

    def is_busy(self) -> bool:
        return False

    def patience(self, seconds: float) -> Patience:
        return Patience(seconds, self.is_busy, self.watch)

    def unfinished(self) -> bytes:
        """Takes what has come without a line end."""
        return b""

    def recent_stderr(self) -> str:
        """What it wrote since the last request."""
        return ""

    def recent_hosts(self) -> tuple[str, ...]:
        """The outside hosts that it tried since the last request."""
        return ()
