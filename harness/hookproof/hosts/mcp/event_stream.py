"""Read server-sent events."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hookproof.hosts.mcp.transport import InputMeter, Splitter

EVENT_STREAM = "text/event-stream"
_LONGEST_RETRY = 9  # digits; a longer pause would overflow a timer


@dataclass
class Position:
    """Where a stream that ends is resumed, and when."""

    id: str = ""  # of the last whole event that had one
    retry: float = 1.0  # seconds


def events_in(
    chunks: Iterable[bytes], meter: InputMeter, position: Position
) -> Iterator[tuple[bytes, bytes]]:
    """The name and data of each event in a stream. `position` follows along."""
    splitter, name, data, id = Splitter(meter), b"", list[bytes](), position.id
    for chunk in chunks:
        for line in splitter.lines(chunk):
            field, _, value = line.partition(b":")
            value = value.removeprefix(b" ")
            if not line:
                position.id = id
                yield name or b"message", b"\n".join(data)
                name, data = b"", []
            elif field == b"event":
                name = value.strip()
            elif field == b"data":
                data.append(value)
            elif field == b"id" and value:
                id = value.decode("latin-1")  # as a header is encoded, so the same bytes go back
            elif field == b"retry" and value.isdigit() and len(value) <= _LONGEST_RETRY:
                position.retry = int(value) / 1000
