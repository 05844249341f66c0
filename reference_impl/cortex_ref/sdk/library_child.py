"""The process that holds one native library. `library_process` is the other end of its connection.

It gets `(number, method, arguments)` and answers `(number, value)`, where a fault is a `BrokenPlugin`.
After `None`, or when the host has gone, it drops the plugin and exits.
"""

import ctypes
import os
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.native import Library, entry_point
from cortex_ref.sdk.wire_types import Invocation, ToolDescriptor, ToolResult


class _Child:
    def __init__(self, link: Connection) -> None:
        self._link, self._sending = link, threading.Lock()
        self._library: Library | None = None
        self._unanswered: set[int] = set()

    def serve(self) -> None:
        """Each request has a thread, so that the host's end is noticed while the library hangs."""
        with suppress(EOFError, OSError):
            while request := self._link.recv():
                self._unanswered.add(request[0])
                threading.Thread(target=self._answer, args=request).start()
        if self._library and not self._unanswered:  # a call under way still uses the state
            self._library.drop()

    def ready(self) -> None:
        """Its answer shows that Python has started."""

    def load(self, path: Path) -> list[ToolDescriptor]:
        self._library = Library(entry_point(path))
        self._library.info()
        return self._library.descriptors()

    def execute(self, name: str, tool_input: Any, invocation: Invocation) -> ToolResult:
        assert self._library
        return self._library.execute(name, tool_input, invocation)

    def _answer(self, number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            value = getattr(self, method)(*arguments)
        except BrokenPlugin as fault:
            value = fault
        self._unanswered.remove(number)
        with self._sending, suppress(OSError):
            self._link.send((number, value))


if __name__ == "__main__":
    os.set_inheritable(descriptor := int(sys.argv[1]), False)
    _Child(Connection(descriptor)).serve()
    ctypes.CDLL(None).fflush(None)
    os._exit(0)  # without waiting for the threads
