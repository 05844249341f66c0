"""A private loopback without a network namespace: each port stands for one that this sandbox has reserved."""

import errno
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .kernel import error
from .paths import AT_FDCWD, SandboxPaths, path_of

_MOST_HELD = 256
_LONGEST_PATH = 107  # of a Unix socket
_KIND = 0xF  # the rest of a socket's type is flags
_INTERNET = (socket.AF_INET, socket.AF_INET6)
_IPV4_IN_IPV6 = bytes(10) + b"\xff\xff"
_LOOPBACK, _LOOPBACK_IN_IPV6 = "127.0.0.1", "::ffff:127.0.0.1"

Address = tuple[str, int] | bytes


class Sockets:
    """Containers forbid taking a descriptor from a process, so each socket is made here, and a copy is held.

    The copy is let go at `connect` or `listen`, since it would keep the socket open.
    """

    def __init__(self, init: int, threads: set[int], paths: SandboxPaths) -> None:
        self._init, self._threads, self._paths, self._lock = init, threads, paths, threading.Lock()
        self._held: dict[int, list[socket.socket]] = {}  # by inode: the socket, and the far end of a sink
        self._bound: set[int] = set()  # those of them that hold an address, perhaps as a lock
        self._reservations: list[socket.socket] = []
        self._real_ports: dict[int, int] = {}
        self._ipv6_hosts: dict[int, str] = {}  # by real port, where an IPv6 socket was bound
        self._closed_port = self._reserve()

    def create(self, family: int, kind: int, protocol: int) -> int:
        is_usual = family in (socket.AF_UNIX, *_INTERNET)
        if is_usual and kind & _KIND == socket.SOCK_DGRAM:
            # A datagram names its own address, so it goes to a sink, which ignores that.
            made = [*socket.socketpair(socket.AF_UNIX, kind & ~_KIND | socket.SOCK_SEQPACKET)]
        elif is_usual and kind & _KIND == socket.SOCK_STREAM and protocol in (0, socket.IPPROTO_TCP):
            made = [socket.socket(family, kind, protocol)]
            if family in _INTERNET:  # or `listen` with no `bind` would open a port to the network
                made[0].setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        elif (family, protocol) == (socket.AF_NETLINK, socket.NETLINK_ROUTE):  # to list the interfaces
            made = [socket.socket(family, kind, protocol)]
        else:
            raise error(errno.EAFNOSUPPORT)
        with self._lock:
            self._held[os.stat(made[0].fileno()).st_ino] = made
            if len(self._held) > _MOST_HELD:
                del self._held[next(iter(self._held))]
        return made[0].fileno()

    def let_go(self, pid: int, descriptor: int) -> None:
        with self._lock:
            self._bound.discard(inode := _inode(pid, descriptor))
            for own in self._held.pop(inode, ()):
                _share_port(own, True)  # or `listen` would clash with the reservation

    def _drop_closed(self) -> None:
        """An address is free again once the plugin has closed its socket."""
        closed = set(self._bound)
        for thread in list(self._threads) if closed else ():
            with suppress(OSError):
                for descriptor in os.listdir(f"/proc/{thread}/fd"):
                    with suppress(OSError):
                        closed.discard(_inode(thread, int(descriptor)))
        with self._lock:
            self._bound -= closed
            for inode in closed:
                self._held.pop(inode, None)

    def bind(self, pid: int, descriptor: int, address: bytes) -> None:
        own, *sink = self._find(pid, descriptor, errno.EINVAL)
        self._drop_closed()
        if own.family in _INTERNET:
            self._bind_port(own, address)
        elif own.family == socket.AF_NETLINK:
            own.bind((0, 0))
        elif not sink:
            with self._unix_address(pid, address, is_new=True) as real:
                own.bind(real)
        self._bound.add(_inode(pid, descriptor))
        if pid == self._init:  # it passes the socket out to a fake
            self.let_go(pid, descriptor)

    def connect(self, pid: int, descriptor: int, address: bytes) -> None:
        own, *sink = self._find(pid, descriptor, errno.EISCONN)
        if sink or own.family == socket.AF_NETLINK:
            raise error(errno.ENETUNREACH)
        if own.family in _INTERNET:
            problem = own.connect_ex(self._destination(own, address))
        else:
            with self._unix_address(pid, address, is_new=False) as real:
                problem = own.connect_ex(real)
        if problem in (0, errno.EINPROGRESS):
            self.let_go(pid, descriptor)
        if problem:
            raise error(problem)

    def _find(self, pid: int, descriptor: int, otherwise: int) -> list[socket.socket]:
        if not (held := self._held.get(_inode(pid, descriptor))):
            raise error(otherwise)
        return held

    def _reserve(self) -> int:
        """A port that the machine gives to no other program, and that our sockets can still bind."""
        self._reservations.append(reservation := socket.socket())
        reservation.bind((_LOOPBACK, 0))
        _share_port(reservation, True)
        port: int = reservation.getsockname()[1]
        self._real_ports.setdefault(port, port)  # `getsockname` tells the real one
        return port

    def _bind_port(self, own: socket.socket, address: bytes) -> None:
        host, port = _parse(own, address, errno.EADDRNOTAVAIL)
        real = self._real_ports.get(port) or self._reserve()
        if port:
            self._real_ports[port] = real
        if host == "::":
            host = "::1" if own.getsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY) else _LOOPBACK_IN_IPV6
        is_shared = bool(own.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR))
        _share_port(own, True)  # with the reservation
        try:
            own.bind((host, real))
        finally:
            _share_port(own, is_shared)
        if own.family == socket.AF_INET6:
            self._ipv6_hosts[real] = host

    def _destination(self, own: socket.socket, address: bytes) -> Address:
        host, port = _parse(own, address, errno.ENETUNREACH)
        real = self._real_ports.get(port, self._closed_port)
        if host not in ("::", "::1"):
            return host, real
        if real not in self._ipv6_hosts:  # the reservation is of IPv4 alone
            raise error(errno.ECONNREFUSED)
        return self._ipv6_hosts[real], real

    @contextmanager
    def _unix_address(self, pid: int, address: bytes, *, is_new: bool) -> Iterator[Address]:
        if address[2:3] == b"\0":
            ours = b"\0hookproof-%d" % os.getpid()  # abstract names are the whole machine's
            yield ours + address[2:].removeprefix(ours)
            return
        path = address[2:].partition(b"\0")[0]
        existing, name = os.path.split(path) if is_new else (path, b"")
        with self._paths.opened(pid, AT_FDCWD, existing) as node:
            if not self._paths.is_scratch(node):
                raise error(errno.EROFS if is_new else errno.ECONNREFUSED)
            # `getsockname` tells this name, so others must be able to use it. Landlock judges a new file.
            if is_new and len(real := os.readlink(path_of(node)) + b"/" + name) <= _LONGEST_PATH:
                yield real
            else:
                yield path_of(node) + (b"/" + name if is_new else b"")


def _share_port(own: socket.socket, is_shared: bool) -> None:
    own.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, is_shared)


def _inode(pid: int, descriptor: int) -> int:
    return os.stat(f"/proc/{pid}/fd/{descriptor}").st_ino


def _parse(own: socket.socket, address: bytes, if_outside: int) -> tuple[str, int]:
    """The host and port in a `sockaddr`, with each of IPv4's local addresses as the usual one."""
    is_ipv4 = own.family == socket.AF_INET
    host, port = address[4:8] if is_ipv4 else address[8:24], int.from_bytes(address[2:4], "big")
    if host in (bytes(16), bytes(15) + b"\1"):
        return socket.inet_ntop(socket.AF_INET6, host), port
    ipv4 = host.removeprefix(_IPV4_IN_IPV6)
    if len(ipv4) == 4 and (ipv4 == bytes(4) or ipv4[0] == 127):
        return _LOOPBACK if is_ipv4 else _LOOPBACK_IN_IPV6, port
    raise error(if_outside)
