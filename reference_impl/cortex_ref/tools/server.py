"""A toolbox behind the official MCP SDK, over stdio or Streamable HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from cortex_ref.memory import CortexError, Request, Response
from cortex_ref.memory.messages import Handler
from cortex_ref.tools.declare import DeclaredTool, object_schema
from cortex_ref.tools.toolbox import Toolbox


def mcp_server(toolbox: Toolbox) -> Server[Any]:
    listed = [_described(tool, toolbox.setting.store.ids.are_public) for tool in toolbox.tools.values()]

    async def list_tools(_: object, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "the list has one page, so no cursor is valid")
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            tool = toolbox.named(params.name)
        except CortexError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        answer = await anyio.to_thread.run_sync(toolbox.call, tool, params.arguments or {})
        result = types.CallToolResult(
            content=[types.TextContent(type="text", text=answer.text)], is_error=answer.is_error
        )
        return (
            result.model_copy(update={"structured_content": answer.structured})
            if answer.structured
            else result
        )

    return Server("cortex", version=version("hookproof"), on_list_tools=list_tools, on_call_tool=call_tool)


def _described(tool: DeclaredTool, public_ids: bool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.effect == "reads",
        destructive_hint=tool.effect == "replaces",
        open_world_hint=False,
    )
    schema = object_schema(tool.arguments, public_ids)
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=hints)


def serve_stdio(toolbox: Toolbox) -> None:
    async def serve() -> None:
        server = mcp_server(toolbox)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)


@contextmanager
def streamable_http(toolbox: Toolbox) -> Iterator[Handler]:
    """The SDK's transport, for the HTTP server's threads. With no session and no stream, a reply is whole."""
    manager = StreamableHTTPSessionManager(mcp_server(toolbox), json_response=True, stateless=True)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(manager.run()):
        yield lambda request: portal.call(_exchange, manager, request)


async def _exchange(manager: StreamableHTTPSessionManager, request: Request) -> Response:
    unread = [{"type": "http.request", "body": request.body}]
    sent: list[Any] = []

    async def receive() -> Any:
        return unread.pop() if unread else await anyio.sleep_forever()

    async def send(message: Any) -> None:
        sent.append(message)

    headers = [
        (name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in request.headers.items()
    ]
    scope = {
        "type": "http",
        "method": request.method,
        "path": "/mcp",
        "query_string": b"",
        "headers": headers,
    }
    await manager.handle_request(scope, receive, send)
    start, *parts = sent
    replied = {name.decode(): value.decode("latin-1") for name, value in start["headers"]}
    replied.pop("content-length", None)
    return Response(start["status"], replied, b"".join(part.get("body", b"") for part in parts))
