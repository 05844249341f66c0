"""The conversation with one server, through the SDK's client."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any

from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import PARSE_ERROR, Implementation
from pydantic import ValidationError

from cortex_ref.memory.errors import NotFound
from cortex_ref.prism.errors import ServerError
from cortex_ref.prism.manifest import PrismManifest
from cortex_ref.prism.output_allowance import OutputAllowance
from cortex_ref.prism.output_cap import Json, capped, cut_to_bytes
from cortex_ref.prism.process import ServerProcess
from cortex_ref.prism.transports import Log, Transport, over_http, over_stdio

_MOST_PAGES = 1000


class Conversation:
    def __init__(self, client: Client, server: str, most_output_bytes: int) -> None:
        self._client, self._server, self._most_output_bytes = client, server, most_output_bytes
        self._names: list[str] = []

    async def tools(self) -> list[Json]:
        tools: list[Json] = []
        cursor, earlier = None, None
        for _ in range(_MOST_PAGES):
            page = await self._client.list_tools(cursor=cursor)
            # An empty cursor names a page too. A server that means the end by it gives the same page again.
            is_repeated = cursor == page.next_cursor == "" and page.tools == earlier
            tools += () if is_repeated else map(_as_json, page.tools)
            if is_repeated or page.next_cursor is None:
                self._names = [tool["name"] for tool in tools]
                return tools
            cursor, earlier = page.next_cursor, page.tools
        raise ServerError("protocol", f"{self._server} lists its tools without end")

    async def call(self, tool: str, arguments: Json) -> Json:
        if tool not in self._names:
            await self.tools()
        if tool not in self._names:
            known = cut_to_bytes(", ".join(self._names), 1000) or "none"
            raise NotFound(f"{self._server} has no tool named {tool!r}; it has: {known}")
        answer = await self._client.call_tool(tool, arguments)
        result: Json = {"content": [*map(_as_json, answer.content)], "isError": answer.is_error}
        if answer.structured_content is not None:
            result["structuredContent"] = answer.structured_content
        try:
            json.dumps(result, allow_nan=False)
        except ValueError:
            raise ValueError("it holds NaN or Infinity, which JSON does not have") from None
        return capped(result, self._most_output_bytes)


@asynccontextmanager
async def connect(
    manifest: PrismManifest, process: ServerProcess | None, meter: OutputAllowance, log: Log
) -> AsyncIterator[Conversation]:
    streamable, sse = (partial(over_http, manifest.url, meter, log, legacy_sse=old) for old in (False, True))
    ways: list[Callable[[], Transport]] = [streamable, sse] if manifest.transport == "http" else [sse]
    if process and manifest.transport == "stdio":
        ways = [partial(over_stdio, process, log)]
    async with AsyncExitStack() as stack:
        client = await first_to_connect(ways, stack, "cortex-ref-prism")
        yield Conversation(client, manifest.name, manifest.max_output_bytes)


async def first_to_connect(
    ways: Sequence[Callable[[], Transport]], stack: AsyncExitStack, name: str
) -> Client:
    """The handshake comes first: many servers of its era ignore `server/discover`, or die of it."""
    identity, refusals = Implementation(name=name, version="1"), []
    for way, mode in ((way, mode) for way in ways for mode in ("legacy", "auto")):
        try:
            return await stack.enter_async_context(Client(way(), mode=mode, cache=None, client_info=identity))
        except Exception as error:
            refusals.append(error)
    raise refusals[0]


def explain(error: BaseException) -> tuple[str, str]:
    """The code and the words for whatever the SDK raised."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    said = cut_to_bytes(str(error), 2000) or type(error).__name__
    if isinstance(error, ValidationError):
        said = cut_to_bytes(_first_fault(error), 300)
    if isinstance(error, SessionNotFoundError):
        return "session-lost", "no longer knows its session"
    if isinstance(error, MCPError) and error.code == PARSE_ERROR:  # the SDK's word for a reply that broke off
        return "unreachable", f"sent or got a broken message: {said.partition(':')[0]}"
    if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
        return "rejected", f"answered with error {error.code}: {said}"
    if isinstance(error, ValueError | RuntimeError):
        return "protocol", f"gave an answer that is not valid: {said}"
    return "unreachable", f"cannot be reached: {said}"


def _first_fault(error: ValidationError) -> str:
    """A block is tried as each kind of content. Only the kind that its `type` names is of interest."""
    faults = error.errors()
    other_kinds = {
        f["loc"][:-1] for f in faults if f["loc"][-1:] == ("type",) and f["type"] == "literal_error"
    }
    meant = (f for f in faults if not any(f["loc"][: len(kind)] == kind for kind in other_kinds))
    if not (fault := next(meant, None)):
        return f"{faults[0]['input']!r} is no known `type`"
    place = ".".join(str(step) for step in fault["loc"] if not str(step)[:1].isupper())
    return f"`{place or 'result'}`: {fault['msg']}"


def _as_json(model: Any) -> Json:
    dumped: Json = model.model_dump(mode="json", by_alias=True, exclude_none=True)
    return dumped
