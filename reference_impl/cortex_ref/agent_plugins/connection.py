"""The connection to one server, from its start to its end."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

import anyio

from cortex_ref.agent_plugins.diagnostics import Refusal
from cortex_ref.agent_plugins.launch import Entry, StdioLaunch
from cortex_ref.memory.errors import CortexError
from cortex_ref.prism.errors import ServerError
from cortex_ref.prism.output_allowance import OutputAllowance
from cortex_ref.prism.process import ServerProcess
from cortex_ref.prism.session import Conversation, explain, first_to_connect
from cortex_ref.prism.transports import Transport, over_http, over_stdio
from cortex_ref.process_tree import GRACE, ProcessTree

MOST_OUTPUT_BYTES = 1024**2
# The client makes these to speak HTTP and MCP. Where it sends none, the package's is not sent either.
_CLIENTS_OWN = (
    *("accept", "accept-encoding", "connection", "content-length", "content-type", "host", "last-event-id"),
    *("mcp-method", "mcp-name", "mcp-protocol-version", "mcp-session-id", "transfer-encoding", "user-agent"),
)


class ServerConnection:
    def __init__(self, name: str, entry: Entry, prepare: Callable[[], StdioLaunch], timeout: float) -> None:
        self._name, self._entry, self._prepare, self._timeout = name, entry, prepare, timeout
        self._meter = OutputAllowance(self._stop)
        self._tree = ProcessTree()
        self._scope = anyio.CancelScope()
        self._settled = asyncio.Event()  # it is connected, or never will be
        self.tools: list[str] = []
        self.ending: str | None = None  # completes "The server ..."
        self._life = asyncio.create_task(self._live())

    async def settle(self) -> None:
        with anyio.move_on_after(self._timeout):
            await self._settled.wait()
        if not self._settled.is_set():
            self._stop(f"was not ready within {self._timeout:g} s")
        if self.ending:
            await self.close()

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        if not self.ending:
            self._meter.allow_for(1)
            asked = asyncio.create_task(self._session.call(tool, arguments))
            await asyncio.wait(
                [asked, self._life], timeout=self._timeout, return_when=asyncio.FIRST_COMPLETED
            )
            if asked.cancel():
                if not self.ending:
                    raise ServerError("timeout", f"{self._name} gave no answer within {self._timeout:g} s")
            elif not (error := asked.exception()) or isinstance(error, CortexError):
                return asked.result()
            elif not self.ending:
                code, words = explain(error)
                raise ServerError(code, f"{self._name} {words}")
        raise ServerError("disconnected", f"{self._name} {self.ending}; load the package again")

    async def close(self) -> None:
        self._stop("was unloaded")
        await asyncio.shield(self._life)

    def _stop(self, ending: str) -> None:
        self.ending = self.ending or ending
        self._scope.cancel()
        self._settled.set()

    async def _live(self) -> None:
        process = ServerProcess(self._meter, self._stop)
        try:
            if self._entry["type"] == "stdio":
                launch = self._prepare()
                await process.spawn(launch.argv, launch.env, launch.cwd)
                self._tree.adopt(process.pid, is_wrapper=False)
        except (OSError, ValueError, Refusal) as error:
            return self._stop(f"cannot be started: {error}")
        try:
            with self._scope:
                await self._talk(process)
        except Exception as error:
            self._stop(explain(error)[1])
        finally:
            if self._entry["type"] == "stdio":
                await self._tree.end(GRACE)
            process.resources.close()

    async def _talk(self, process: ServerProcess) -> None:
        way: Callable[[], Transport] = partial(over_stdio, process, _unrecorded)
        if self._entry["type"] != "stdio":
            headers = _package_headers(self._entry.get("headers", {}))
            way = partial(over_http, self._entry["url"], self._meter, _unrecorded, headers=headers)
        async with AsyncExitStack() as stack:
            client = await first_to_connect([way], stack, "cortex-ref-agent-plugins")
            self._session = Conversation(client, self._name, MOST_OUTPUT_BYTES)
            if client.server_capabilities.tools is not None:
                self.tools = [tool["name"] for tool in await self._session.tools()]
            self._settled.set()
            await anyio.sleep_forever()


def _package_headers(headers: Mapping[str, str]) -> dict[bytes, bytes]:
    return {
        name.encode(): value.strip(" \t").encode("latin-1")
        for name, value in headers.items()
        if name.lower() not in _CLIENTS_OWN and not name.lower().startswith("mcp-param-")
    }


def _unrecorded(event: str, **details: object) -> None:
    """This loader keeps no trail of messages."""
