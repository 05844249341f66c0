"""A way into a sandbox's private network, for the probe to reach an HTTP server that runs there."""

import asyncio
import os
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

Reach = Callable[[], Awaitable[tuple[asyncio.StreamReader, asyncio.StreamWriter]]]


async def relay(
    reach: Reach, renamed: Mapping[bytes, bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Join a connection to a new one. The keys of `renamed` are replaced in the heads that pass."""

    async def copy(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        with closing(sink), suppress(OSError, EOFError, asyncio.LimitOverrunError):
            data = await source.readuntil(b"\r\n\r\n")
            for old, new in renamed.items():
                data = data.replace(old, new)
            while data:
                sink.write(data)
                await sink.drain()
                data = await source.read(65536)

    with closing(writer), suppress(OSError, asyncio.CancelledError):
        far_reader, far_writer = await reach()
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer))


@contextmanager
def tunnel(url: str, way_in: Path) -> Iterator[str]:
    """The URL on this side for `url` on the other, where the socket `way_in` relays to it."""
    aim, done = urlsplit(url), threading.Event()
    listener = socket.create_server(("127.0.0.1", 0))
    here, there = f"127.0.0.1:{listener.getsockname()[1]}", aim.netloc
    renamed = {
        f"Host: {here}".encode(): f"Host: {there}".encode(),
        f"//{there}/".encode(): f"//{here}/".encode(),
    }
    # By way of its folder, since a socket's path must be short. Namespaces mean Linux.
    folder = os.open(way_in.parent, os.O_RDONLY)
    reach = partial(_open, folder, way_in.name)

    async def serve() -> None:
        with closing(await asyncio.start_server(partial(relay, reach, renamed), sock=listener)):
            await asyncio.to_thread(done.wait)

    (thread := threading.Thread(target=lambda: asyncio.run(serve()))).start()
    try:
        yield aim._replace(netloc=here).geturl()
    finally:
        done.set()
        thread.join()
        os.close(folder)


async def _open(folder: int, name: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    # The server can write there, and a link would lead the probe to a socket outside.
    node = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=folder)
    try:
        return await asyncio.open_unix_connection(f"/proc/self/fd/{node}")
    finally:
        os.close(node)
