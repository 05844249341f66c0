"""The audit trail: a file for each plugin, a line of JSON for each message and event."""

import json
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from cortex_ref.prism.home import PrismHome

Record = dict[str, Any]

FORMAT = 1
MESSAGE_BYTES = 128 * 1024  # of one message; its record has the full size
FILE_BYTES = 16 * 1024 * 1024  # then the file replaces the one earlier file that is kept


class Audit:
    def __init__(self, home: PrismHome) -> None:
        self._home = home
        self.listeners: list[Callable[[Record], object]] = []

    def record(self, plugin: str, event: str, raw: bytes | None = None, **details: object) -> None:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        record: Record = {"format": FORMAT, "time": time, "plugin": plugin, "event": event, **details}
        if raw is not None:
            record |= {"bytes": len(raw), "raw": raw[:MESSAGE_BYTES].decode(errors="replace")}
        self._append(plugin, json.dumps(record).encode() + b"\n")
        for listener in self.listeners:
            listener(record)

    def latest(self, plugin: str, count: int) -> list[Record]:
        """A line that a power cut left unfinished, or that is of a later format, is passed over."""
        records = []
        with suppress(FileNotFoundError), self._home.trail(plugin).open("rb") as file:
            for line in deque(file, count):
                with suppress(ValueError, LookupError, TypeError):
                    if (record := json.loads(line))["format"] == FORMAT:
                        records.append(record)
        return records

    def _append(self, plugin: str, line: bytes) -> None:
        path = self._home.trail(plugin)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with open(os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            size = file.tell()
            is_torn = size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
            file.write(b"\n" * is_torn + line)
        if size > FILE_BYTES:
            path.replace(f"{path}.1")
