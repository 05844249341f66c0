"""The process that keeps servers running between commands. It leaves once none runs.

A client that connects is greeted, sends one request, and gets `record` lines and then a `result` or `error`.
Each is a line of JSON.
"""

import asyncio
import json
import logging
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, closing, suppress
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

from cortex_ref.memory.errors import CortexError, Invalid
from cortex_ref.prism.home import GREETING, SOCKET
from cortex_ref.prism.manager import Manager
from cortex_ref.prism.output_allowance import MOST_BYTES
from cortex_ref.prism.output_cap import Json

_REQUEST_BYTES = 2 * MOST_BYTES  # the arguments, and the caller's environment
_RECENT = 20  # records of each plugin that a verbose list shows


class _KeepsServers(Protocol):
    @property
    def is_busy(self) -> bool: ...


Keeper = TypeVar("Keeper", bound=_KeepsServers)
Answer = Callable[[Keeper, Json, Callable[[Json], object]], Awaitable[None]]


async def answer(manager: Manager, request: Json, emit: Callable[[Json], object]) -> None:
    """`request` has the `method` of the manager, its `arguments`, and `verbose`."""
    method, arguments = request["method"], request["arguments"]

    def show(record: Json) -> None:
        if (
            request["verbose"]
            and method != "plugins"
            and record["plugin"] == arguments.get("name", record["plugin"])
        ):
            emit({"record": record})

    manager.audit.listeners.append(show)
    try:
        result = await getattr(manager, method)(**arguments)
        for plugin in result if request["verbose"] and method == "plugins" else ():
            for record in manager.audit.latest(plugin["name"], _RECENT):
                emit({"record": record})
        emit({"result": result})
    except (CortexError, OSError) as error:
        emit({"error": str(error), "invalid": isinstance(error, Invalid)})
    finally:
        manager.audit.listeners.remove(show)


async def _supervise(
    opened: AbstractAsyncContextManager[Keeper], answer: Answer[Keeper], listener: socket.socket
) -> None:
    clients: set[asyncio.StreamWriter] = set()
    leaving = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, leaving.set)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def emit(message: Json) -> None:
            if not writer.is_closing():
                writer.write(json.dumps(message).encode() + b"\n")

        if leaving.is_set():
            return writer.close()
        clients.add(writer)
        try:
            with closing(writer), suppress(ConnectionError):
                emit(GREETING)
                if line := await reader.readline():
                    await answer(manager, json.loads(line), emit)
                writer.transport.set_write_buffer_limits(0)
                await writer.drain()
        finally:
            clients.remove(writer)

    async with opened as manager:
        with closing(await asyncio.start_unix_server(serve, sock=listener, limit=_REQUEST_BYTES)):
            while not leaving.is_set():
                await asyncio.sleep(0.2)
                if not clients and not manager.is_busy:
                    leaving.set()
            Path(SOCKET).unlink(missing_ok=True)


def run(
    open_manager: Callable[[BinaryIO], AbstractAsyncContextManager[Keeper]], answer: Answer[Keeper]
) -> None:
    """The whole life of a process that `start_supervisor` started."""
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # a faulty server could fill the disk through it
    with open(int(sys.argv[1]), "ab") as held:
        asyncio.run(_supervise(open_manager(held), answer, socket.socket(fileno=int(sys.argv[2]))))


if __name__ == "__main__":
    run(lambda lock: Manager(Path.cwd(), lock=lock), answer)
