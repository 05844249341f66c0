"""An SDK server that closes a call's stream before the answer, and wants an argument in a header too."""

import sys
from typing import Annotated

import anyio
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore
from mcp.types import ToolAnnotations
from pydantic import Field


class Events(EventStore):
    def __init__(self):
        self.kept = []

    async def store_event(self, stream, message):
        self.kept.append((stream, message))
        return str(len(self.kept))

    async def replay_events_after(self, last, send):
        wanted = self.kept[int(last) - 1][0]
        for number, (stream, message) in enumerate(self.kept[int(last) :], int(last) + 1):
            if stream == wanted and message:
                await send(EventMessage(message, str(number)))
        return wanted


server = MCPServer("weather", version="1")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def forecast(
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], ctx: Context
) -> str:
    await ctx.close_sse_stream()
    await anyio.sleep(0.3)
    return "rain"


server.run("streamable-http", port=int(sys.argv[1]), event_store=Events(), retry_interval=100)
