"""One launch of a host, with a socket for each of its streams."""

import socket
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from hookproof.hosts.command_hooks.real.loop import Loop
from hookproof.model.sandbox import Sandbox

Message = dict[str, Any]


class HostProcess:
    """`take` gets each piece of its output, in the loop's thread."""

    def __init__(
        self,
        box: Sandbox,
        loop: Loop,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        take: Callable[[bytes], object],
    ) -> None:
        self.stderr = ""
        self._loop, self._open_outputs = loop, 3
        pairs = [socket.socketpair() for _ in range(4)]
        self._sockets = [ours for ours, _ in pairs]
        try:
            box.spawn(argv, env, cwd, [theirs.fileno() for _, theirs in pairs])
        finally:
            for _, theirs in pairs:
                theirs.close()
        loop.read(partial(self._read, self._sockets[1], self.pieces, take))
        loop.read(partial(self._read, self._sockets[2], iter, self._take_stderr))
        loop.read(partial(self._read, self._sockets[3], iter, len))

    def pieces(self, output: BinaryIO) -> Iterable[bytes]:
        """Lines, unless the host marks off its messages in another way."""
        return output

    @property
    def has_ended(self) -> bool:
        return not self._open_outputs

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # it has ended, which the loop will learn
            self._sockets[0].sendall(data)

    def end_input(self) -> None:
        with suppress(OSError):
            self._sockets[0].shutdown(socket.SHUT_WR)

    def close(self) -> None:
        for stream in self._sockets:
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)
            stream.close()

    def _read(
        self,
        stream: socket.socket,
        split: Callable[[BinaryIO], Iterable[bytes]],
        take: Callable[[bytes], object],
    ) -> None:
        try:
            with stream.makefile("rb") as output:
                for piece in split(output):
                    self._loop.post(partial(take, piece))
        finally:
            self._loop.post(self._output_closed)

    def _output_closed(self) -> None:
        self._open_outputs -= 1

    def _take_stderr(self, line: bytes) -> None:
        self.stderr += line.decode(errors="replace")
