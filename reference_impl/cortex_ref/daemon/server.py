"""The catalogue behind the official MCP SDK, on stdio."""

import asyncio
import os
import signal
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)

from cortex_ref.daemon.catalogue import Catalogue, Offer, ServedTool
from cortex_ref.daemon.content import mcp_result
from cortex_ref.memory.errors import CortexError
from cortex_ref.sdk.texts import ARGUMENTS
from cortex_ref.sdk.wire_types import Invocation, ToolResult, compact_json

Context = ServerRequestContext[Any]
Page = types.PaginatedRequestParams | None

_POLL = 0.25  # seconds between looks at the files
_MOST_CALLS = 32  # at once; more wait their turn
_ARGUMENT = types.PromptArgument(name="args", description="What to apply it to.", required=False)


class Daemon:
    def __init__(self, catalogue: Catalogue, say: Callable[[str], None]) -> None:
        self._catalogue, self._say, self._offer = catalogue, say, catalogue.latest
        self._looking, self._bus = anyio.Lock(), InMemorySubscriptionBus()
        self._session: ServerSession | None = None  # of a client that shook hands; the others use the bus
        self._invocation = Invocation(session_id=str(uuid.uuid4()), source="mcp")
        # Not anyio's threads: slow calls would use them up, and the SDK reads stdin with them.
        self._threads, self._calls = ThreadPoolExecutor(_MOST_CALLS), set[threading.Event]()

    async def serve(self) -> None:
        """Until the input ends."""
        server: Server[Any] = Server(
            "cortex-daemon",
            version=version("hookproof"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_subscriptions_listen=ListenHandler(self._bus),
        )
        server.add_notification_handler("notifications/initialized", types.NotificationParams, self._greeted)
        changes = NotificationOptions(tools_changed=True, prompts_changed=True)
        try:
            async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch)
                tasks.start_soon(self._end_on_a_signal)
                await server.run(incoming, outgoing, server.create_initialization_options(changes))
                tasks.cancel_scope.cancel()
        finally:
            self._close()

    def _close(self) -> None:
        for call in self._calls:
            call.set()
        self._threads.shutdown(cancel_futures=True)
        self._catalogue.close()

    async def _end_on_a_signal(self) -> None:
        with anyio.open_signal_receiver(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as signals:
            async for number in signals:
                self._close()
                os._exit(128 + number)  # a thread waits on stdin, and would hold up an orderly exit

    async def _greeted(self, context: Context, _: object) -> None:
        self._session = context.session

    async def _watch(self) -> None:
        """A change counts once the files have come to rest, since an editor saves in several steps."""
        applied = before = None
        while True:
            await anyio.sleep(_POLL)
            now = await anyio.to_thread.run_sync(self._catalogue.fingerprint)
            if now == before and now != applied:
                await self._current()
                applied = now
            before = now

    async def _current(self) -> Offer:
        """Each request looks too, so it never meets a state older than the files."""
        async with self._looking:
            with anyio.CancelScope(shield=True):  # or a cancelled request would swallow the announcement
                old, self._offer = self._offer, await anyio.to_thread.run_sync(self._catalogue.look)
                if _tools(old) != _tools(self._offer):
                    await self._announce(ToolsListChanged(), ServerSession.send_tool_list_changed)
                if _prompts(old) != _prompts(self._offer):
                    await self._announce(PromptsListChanged(), ServerSession.send_prompt_list_changed)
            return self._offer

    async def _announce(self, event: ToolsListChanged | PromptsListChanged, send: Callable[..., Any]) -> None:
        await self._bus.publish(event)
        if self._session:
            await send(self._session)

    async def _list_tools(self, _: Context, page: Page) -> types.ListToolsResult:
        _refuse_a_cursor(page)
        return types.ListToolsResult(tools=_tools(await self._current()))

    async def _list_prompts(self, _: Context, page: Page) -> types.ListPromptsResult:
        _refuse_a_cursor(page)
        return types.ListPromptsResult(prompts=_prompts(await self._current()))

    async def _get_prompt(self, _: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        offer = await self._current()
        if not (text := offer.prompts.get(params.name)):
            raise _unknown("prompt", params.name, list(offer.prompts), offer)
        content = types.TextContent(text=text.rendered((params.arguments or {}).get(_ARGUMENT.name, "")))
        message = types.PromptMessage(role="user", content=content)
        return types.GetPromptResult(description=text.description, messages=[message])

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        """A call keeps the tool that it began with, whatever is reloaded meanwhile."""
        offer = await self._current()
        if not (served := offer.tools.get(params.name)):
            raise _unknown("tool", params.name, list(offer.tools), offer)

        def call() -> types.CallToolResult:
            result = self._result(served, params.arguments or {}, cancelled)
            return mcp_result(result, served.folder, context.protocol_version)

        self._calls.add(cancelled := threading.Event())
        try:
            return await asyncio.wrap_future(self._threads.submit(call))
        finally:
            cancelled.set()
            self._calls.remove(cancelled)

    def _result(self, served: ServedTool, arguments: object, cancelled: threading.Event) -> ToolResult:
        try:
            compact_json(arguments)
        except (ValueError, RecursionError) as error:
            return ToolResult.error(f"the input cannot be written as JSON: {error}")
        try:
            return served.tool.call(arguments, self._invocation, cancelled)
        except (CortexError, OSError) as fault:
            self._say(said := f"{served.plugin}: `{served.tool.descriptor.name}` failed: {fault}")
            return ToolResult.error(said)


def _tools(offer: Offer) -> list[types.Tool]:
    return [
        types.Tool(name=name, description=served.tool.descriptor.description, input_schema=served.schema)
        for name, served in offer.tools.items()
    ]


def _prompts(offer: Offer) -> list[types.Prompt]:
    return [
        types.Prompt(
            name=name, description=text.description, arguments=[_ARGUMENT] * (ARGUMENTS in text.body)
        )
        for name, text in offer.prompts.items()
    ]


def _refuse_a_cursor(page: Page) -> None:
    if page and page.cursor:
        raise MCPError(types.INVALID_PARAMS, "the list has one page, so no cursor is valid")


def _unknown(kind: str, name: str, known: list[str], offer: Offer) -> MCPError:
    """With the notices, since one of them is the likely cause."""
    lines = [f"no {kind} is named {name!r}; there are: {', '.join(known) or 'none'}", *offer.notices]
    return MCPError(types.INVALID_PARAMS, "\n".join(lines))
