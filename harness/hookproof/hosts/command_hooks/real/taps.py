"""The harness's end of the line to each tap: see guest/tap.py."""

import marshal
import os
import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal

from hookproof.hosts.command_hooks.real.loop import Loop
from hookproof.model.activity import Completed, Ending
from hookproof.sandbox.supervise import OUTPUT_LIMIT

Kind = Literal["hook", "bash", "server"]
_KINDS: Mapping[bytes, Kind] = {b"H": "hook", b"B": "bash", b"S": "server"}
_KEPT_WHEN_STOPPED = 4096


class Tap:
    """One command that the host has started."""

    def __init__(self, line: socket.socket | None = None) -> None:
        self._line = line
        self.kind: Kind = "hook"
        self.group = 0
        self.root = self.env_file = ""  # its CLAUDE_PLUGIN_ROOT and CLAUDE_ENV_FILE
        self.words: list[str] = []
        self.stdin = b""
        self.stdout, self.stderr = bytearray(), bytearray()
        self.started_at = time.monotonic()
        self.ended_at: float | None = None
        self.stopped: Ending | None = None  # by the harness, or by a signal that the tap passed on
        self._ending: Ending | None = None
        self.exit, self._read_stdin, self._held_streams = 0, 1, 0

    def run(self, argv: Sequence[str], env: Mapping[str, str | None], patience: float = 0.5) -> None:
        """`env` changes the host's; None takes a variable out. `patience` is for streams that stay open."""
        changes = {os.fsencode(name): value and os.fsencode(value) for name, value in env.items()}
        self._order({"argv": list(argv), "env": changes, "patience": patience})

    def dismiss(self) -> None:
        """It exits with 0 and prints nothing."""
        self._order({})

    def _order(self, order: dict[str, object]) -> None:
        data = marshal.dumps(order)
        assert self._line
        with suppress(OSError):
            self._line.sendall(b"%09d%s" % (len(data), data))

    def take(self, kind: bytes, data: bytes) -> None:
        if kind == b"A":
            group, self.root, self.env_file, *self.words = map(os.fsdecode, data.split(b"\0"))
            self.group = int(group)
        elif kind in _KINDS:
            self.kind, self.stdin = _KINDS[kind], data
        elif kind == b"T":
            self.stopped = Ending.OUT_OF_TIME
        elif kind == b"X":
            self._ending = Ending.EXITED
            self.exit, self._read_stdin, self._held_streams = map(int, data.split())
        elif len(stream := self.stdout if kind == b"1" else self.stderr) <= OUTPUT_LIMIT:
            stream += data
            self._ending = Ending.NOT_STARTED if kind == b"N" else None

    def completed(self, timeout: float) -> Completed:
        """A tap that went without a word was ended with its group: by the host, or by the hook itself."""
        seconds = (self.ended_at or time.monotonic()) - self.started_at
        killed = Ending.OUT_OF_TIME if seconds > timeout / 2 else Ending.EXITED
        ending = self.stopped or self._ending or killed
        kept = OUTPUT_LIMIT if ending == Ending.EXITED else _KEPT_WHEN_STOPPED
        return Completed(
            stdout=self.stdout[:kept].decode(errors="replace"),
            stderr=self.stderr[:kept].decode(errors="replace"),
            exit=None if ending == Ending.NOT_STARTED else self.exit if self._ending else -15,
            ending=ending,
            seconds=seconds,
            read_stdin=bool(self._read_stdin),
            held_streams=bool(self._held_streams),
        )


class Switchboard:
    def __init__(
        self, bound: socket.socket, loop: Loop, begun: Callable[[Tap], None], ended: Callable[[Tap], None]
    ) -> None:
        bound.listen(256)
        self.port = int(bound.getsockname()[1])
        self._bound, self._loop, self._begun, self._ended = bound, loop, begun, ended
        loop.read(self._accept)

    def close(self) -> None:
        with suppress(OSError):
            self._bound.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._bound:
            while True:
                self._loop.read(partial(self._listen, self._bound.accept()[0]))

    def _listen(self, line: socket.socket) -> None:
        tap = Tap(line)
        try:
            with line, line.makefile("rb") as frames:
                while head := frames.read(10):
                    tap.take(head[:1], frames.read(int(head[1:])))
                    if head[:1] in _KINDS:
                        self._loop.post(partial(self._begun, tap))
        finally:
            tap.ended_at = time.monotonic()
            self._loop.post(partial(self._ended, tap))
