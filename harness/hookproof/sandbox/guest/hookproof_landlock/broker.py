"""Answer the system calls that seccomp hands over.

A caller could change its memory after a check, so each call is made here, from the copy that was checked.
"""

import errno
import fcntl
import os
import socket
import struct
import threading
from contextlib import suppress

from . import metadata
from .kernel import NAMES, as_int, read_memory
from .paths import SandboxPaths
from .sockets import Sockets

CALLS = ("socket", "bind", "listen", "connect", *metadata.CALLS)
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("QI4xi12x6Q")
_LET_IT_RUN, _AS_THE_RESULT = 1, 2
_LONGEST_ADDRESS = 128


class Broker:
    def __init__(self, listener: int, init: int, threads: set[int], paths: SandboxPaths) -> None:
        self._listener, self._paths, self._sockets = listener, paths, Sockets(init, threads, paths)

    def serve(self) -> None:
        while True:
            with suppress(FileNotFoundError):  # its caller was interrupted
                received = fcntl.ioctl(self._listener, _RECEIVE, bytes(_NOTIFICATION.size))
                id, pid, number, *arguments = _NOTIFICATION.unpack(received)
                call = (id, pid, NAMES[number], arguments)
                if NAMES[number] == "connect":  # it may wait
                    threading.Thread(target=self._answer, args=call, daemon=True).start()
                else:
                    self._answer(*call)

    def _answer(self, id: int, pid: int, name: str, arguments: list[int]) -> None:
        problem = 0
        try:
            if name == "socket":
                self._give_socket(id, *map(as_int, arguments[:3]))
                return
            self._make_call(pid, name, arguments)
        except OSError as error:
            problem = error.errno or errno.EINVAL
        except (ValueError, OverflowError, struct.error):
            problem = errno.EINVAL
        flags = _LET_IT_RUN if name == "listen" and not problem else 0
        with suppress(FileNotFoundError):  # its caller was killed
            fcntl.ioctl(self._listener, _SEND, struct.pack("QqiI", id, 0, -problem, flags))

    def _give_socket(self, id: int, family: int, kind: int, protocol: int) -> None:
        made = self._sockets.create(family, kind, protocol)
        flags = os.O_CLOEXEC if kind & socket.SOCK_CLOEXEC else 0
        request = struct.pack("QIIII", id, _AS_THE_RESULT, made, 0, flags)
        fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, request)

    def _make_call(self, pid: int, name: str, arguments: list[int]) -> None:
        if name in metadata.CALLS:
            metadata.change(self._paths, pid, name, arguments)
        elif name == "listen":
            self._sockets.let_go(pid, as_int(arguments[0]))
        else:
            address = read_memory(pid, arguments[1], min(max(as_int(arguments[2]), 0), _LONGEST_ADDRESS))
            work = self._sockets.bind if name == "bind" else self._sockets.connect
            work(pid, as_int(arguments[0]), address)
