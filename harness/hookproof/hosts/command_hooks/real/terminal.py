"""One launch of a host in a pseudo-terminal, for a host that has no other way to take several turns."""

import codecs
import os
import pty
import socket
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from hookproof.hosts.command_hooks.real.loop import Loop
from hookproof.model.sandbox import Sandbox

_SIZE = (200, 2000)  # so wide that few texts are wrapped


class Terminal:
    def __init__(
        self,
        box: Sandbox,
        loop: Loop,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        take: Callable[[str], object],
    ) -> None:
        self.stderr, self.has_ended = "", False
        self._loop, self._take = loop, take
        screen, theirs = pty.openpty()
        self._keys = open(os.dup(screen), "wb")  # noqa: SIM115
        self._status, their_status = socket.socketpair()
        loop.read(partial(self._read, screen))
        try:
            termios.tcsetwinsize(theirs, _SIZE)
            box.spawn(argv, env, cwd, [theirs, theirs, theirs, their_status.fileno()])
        finally:
            os.close(theirs)
            their_status.close()

    def type(self, keys: str) -> None:
        with suppress(OSError):
            self._keys.write(keys.encode(errors="replace"))
            self._keys.flush()

    def close(self) -> None:
        with suppress(OSError):
            self._keys.close()

    def _read(self, screen: int) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        try:
            while data := os.read(screen, 65536):
                self._loop.post(partial(self._take, decoder.decode(data)))
        finally:
            os.close(screen)
            with self._status:  # closed only now, since the sandbox's first process writes to it
                self._status.recv(16)
            self._loop.post(partial(setattr, self, "has_ended", True))
