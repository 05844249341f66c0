"""stdio, Streamable HTTP and SSE as the SDK's client wants them, with each message metered and logged."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from cortex_ref.memory.settings import is_loopback
from cortex_ref.prism.output_allowance import OutputAllowance
from cortex_ref.prism.process import ServerProcess

Log = Callable[..., None]
Streams = tuple[Any, Any]  # of messages from the server, and to it
Transport = AbstractAsyncContextManager[Streams]


def over_stdio(process: ServerProcess, log: Log) -> Transport:
    async def incoming() -> AsyncIterator[SessionMessage]:
        while True:
            line = await process.lines.get()
            try:
                message = jsonrpc_message_adapter.validate_json(_mended(line), by_name=False)
            except (ValueError, RecursionError):
                log("noise", raw=line)
                await asyncio.sleep(0)
            else:
                log("received", raw=line)
                yield SessionMessage(message)

    async def send(message: SessionMessage) -> None:
        log("sent", raw=(line := _text_of(message)))
        process.write(line)

    return _streams(incoming(), send)


@asynccontextmanager
async def over_http(
    url: str,
    meter: OutputAllowance,
    log: Log,
    *,
    legacy_sse: bool = False,
    headers: Mapping[bytes, bytes] | None = None,
) -> AsyncIterator[Streams]:
    async def measure(response: httpx2.Response) -> None:
        # A compressed body would pass the meter small, and then grow without limit.
        if response.headers.get("content-encoding", "identity") != "identity":
            raise httpx2.DecodingError("the reply is compressed, though that was not offered")
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Metered(response.stream, meter)

    def client(*_: object, **__: object) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers={**(headers or {}), b"accept-encoding": b"identity"},
            timeout=None,  # the call has its own
            event_hooks={"response": [measure]},
            trust_env=not is_loopback(urlsplit(url).hostname or ""),
        )

    @asynccontextmanager
    async def streamable() -> AsyncIterator[Streams]:
        async with (
            client() as http,
            streamable_http_client(url, http_client=http, max_sse_event_size=None) as pair,
        ):
            yield pair

    opened = (
        sse_client(url, httpx_client_factory=client, max_sse_event_size=None) if legacy_sse else streamable()
    )
    async with opened as (read, write):

        async def incoming() -> AsyncIterator[SessionMessage]:
            async for item in read:
                if meter.admits(messages=1) and isinstance(item, SessionMessage):
                    log("received", raw=_text_of(item))
                    yield item

        async def send(message: SessionMessage) -> None:
            log("sent", raw=_text_of(message))
            await write.send(message)

        async with _streams(incoming(), send) as streams:
            yield streams


class _Metered(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, meter: OutputAllowance) -> None:
        self._stream, self._meter = stream, meter

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            if not self._meter.admits(len(chunk)):
                raise httpx2.ReadError("the reply is too long")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def _streams(
    incoming: AsyncIterator[SessionMessage], send: Callable[..., Any]
) -> AsyncIterator[Streams]:
    deliver, read = anyio.create_memory_object_stream[SessionMessage]()
    write, outgoing = anyio.create_memory_object_stream[SessionMessage]()

    async def pump(source: AsyncIterator[SessionMessage], sink: Callable[..., Any]) -> None:
        with deliver, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in source:
                await sink(message)

    with deliver, read, write, outgoing:
        async with anyio.create_task_group() as pumps:
            pumps.start_soon(pump, incoming, deliver.send)
            pumps.start_soon(pump, outgoing, send)
            yield read, write
            pumps.cancel_scope.cancel()


def _mended(line: bytes) -> str | bytes:
    """JavaScript writes half a character where it cuts a string, and the SDK would drop that whole answer."""
    text = line.decode(errors="replace")
    return (
        json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace") if "\\ud" in text else text
    )


def _text_of(message: SessionMessage) -> bytes:
    return message.message.model_dump_json(by_alias=True, exclude_unset=True).encode()
