"""The weather in a city, as the service at WEATHER_URL reports it for `GET ?city=NAME`."""

import os
from typing import Annotated

import httpx2
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

server = MCPServer("weather-server", version="1.0.0")


@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
async def get_weather(city: Annotated[str, Field(min_length=1, description="The city's name")]) -> str:
    """Get the current weather in a city."""
    if not (url := os.environ.get("WEATHER_URL")):
        raise ToolError("Set WEATHER_URL to the address of a weather service")
    try:
        async with httpx2.AsyncClient(timeout=10) as http:
            response = await http.get(httpx2.URL(url).copy_set_param("city", city))
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise ToolError(f"The weather service cannot be reached: {error or type(error).__name__}") from None
    if not response.is_success:
        raise ToolError(f"The weather service answered {response.status_code} for {city}")
    return response.text


if __name__ == "__main__":
    server.run()
