"""The network policy for a list of hosts: the server has no network, but for this HTTP proxy."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from urllib.parse import urlsplit, urlunsplit

from cortex_ref.prism import port_forwarder
from cortex_ref.prism.permissions import address_of

_URL = f"http://127.0.0.1:{port_forwarder.PORT}"
_MOST_CONNECTIONS = 64
SETTINGS = {
    **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), _URL),
    "NODE_USE_ENV_PROXY": "1",
}


class Proxy:
    def __init__(self, hosts: Sequence[str], log: Callable[..., None]) -> None:
        self._allowed = {address_of(host) for host in hosts}
        self._log = log
        self._ours, self.theirs = socket.socketpair()
        self._listener: socket.socket | None = None
        self._relays: set[asyncio.Task[None]] = set()
        asyncio.get_running_loop().add_reader(self._ours, self._take_port)

    def before(self, argv: Sequence[str]) -> list[str]:
        """The command line that opens the proxy's port, and then runs `argv`."""
        with open(port_forwarder.__file__, encoding="utf-8") as script:
            python = [os.path.realpath(sys.executable), "-I", "-S", "-c", script.read()]
        return [*python, str(self.theirs.fileno()), *argv]

    def close(self) -> None:
        for end in filter(None, (self._ours, self._listener)):
            asyncio.get_running_loop().remove_reader(end)
            end.close()
        self.theirs.close()
        for relay in self._relays:
            relay.cancel()

    def _take_port(self) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._ours)
        for descriptor in socket.recv_fds(self._ours, 1, 1)[1]:
            self._listener = socket.socket(fileno=descriptor)
            self._listener.setblocking(False)
            loop.add_reader(self._listener, self._accept, self._listener)

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError):
            connection, _ = listener.accept()
            if len(self._relays) >= _MOST_CONNECTIONS:
                return connection.close()
            relay = asyncio.create_task(self._serve(connection))
            self._relays.add(relay)
            relay.add_done_callback(self._relays.discard)
        return None

    async def _serve(self, connection: socket.socket) -> None:
        reader, writer = await asyncio.open_connection(sock=connection)
        with closing(writer), suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")[:-2]
            method, target, version = first.split(" ")
            host, port = address_of(target) or ("", None)
            is_allowed = port is not None and bool({(host, port), (host, None)} & self._allowed)
            self._log("network", host=host, port=port, allowed=is_allowed)
            if not is_allowed:
                writer.write(b"HTTP/1.1 403 Not in permissions.network\r\nContent-Length: 0\r\n\r\n")
                return
            far_reader, far_writer = await asyncio.open_connection(host, port)
            with closing(far_writer):
                if method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 Connected\r\n\r\n")
                else:
                    far_writer.write(_forwarded(method, target, version, headers))
                upload = asyncio.create_task(_copy(reader, far_writer))
                try:
                    await _copy(far_reader, writer)
                finally:
                    upload.cancel()


def _forwarded(method: str, url: str, version: str, headers: list[str]) -> bytes:
    """One request for each connection, since the next could be for another host."""
    parts = urlsplit(url)
    kept = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
    path = urlunsplit(("", "", parts.path or "/", parts.query, ""))
    return "\r\n".join([f"{method} {path} {version}", *kept, "Connection: close", "", ""]).encode("latin-1")


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
