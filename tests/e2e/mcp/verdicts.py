"""Prints what hookproof and both official clients make of each case. Run it in a private network."""

import asyncio
import json
import logging
import pickle
import subprocess
import sys

import httpx2
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from e2e.mcp.replies import STATELESS
from e2e.mcp.server import UNKNOWN_TOOL, serve
from hookproof import check


async def visit(client, version):
    offered, tools = client.server_capabilities, []
    if version != STATELESS:
        await client.session.send_ping()
    if offered.resources is not None:
        await client.list_resources()
    if offered.prompts is not None:
        await client.list_prompts()
    if offered.tools is not None:
        tools = (await client.list_tools()).tools
        try:
            await client.call_tool(UNKNOWN_TOOL)
        except MCPError as error:
            if error.code == -32700:  # its own word for an answer that it cannot read
                raise
    for tool in tools:
        await client.call_tool(tool.name)
    return len(tools)


async def python_verdict(url, version, http):
    logs = []

    async def note(params):
        logs.append(params)

    mode = "auto" if version == STATELESS else "legacy"
    transport = streamable_http_client(url, http_client=http)
    try:
        async with Client(transport, mode=mode, logging_callback=note, read_timeout_seconds=20) as client:
            tools = await visit(client, version)
    except Exception as error:
        return {"error": repr(error)[:300]}
    return {"tools": tools, "logs": len(logs)}


async def python_verdicts(servers):
    """Several at once, since the client waits out its time for an answer that it has dropped."""
    turns = asyncio.Semaphore(8)

    async def in_turn(url, version):
        async with turns:
            return await python_verdict(url, version, http)

    async with httpx2.AsyncClient(trust_env=False, timeout=None) as http:
        return await asyncio.gather(*(in_turn(*server) for server in servers))


def our_verdicts(urls):
    for target in check(mcp=urls, mcp_call=["*"]).targets:
        yield [(r.status, r.contract, r.message) for r in target.results if r.status not in ("pass", "skip")]


def main():
    logging.disable()
    cases = pickle.load(sys.stdin.buffer)
    _, urls = serve(cases)
    servers = [(url, case.version) for url, case in zip(urls, cases, strict=True)]
    node = subprocess.run(
        ["node", "client.mjs"], input=json.dumps(servers).encode(), stdout=subprocess.PIPE, check=True
    )
    verdicts = zip(
        our_verdicts(urls), asyncio.run(python_verdicts(servers)), json.loads(node.stdout), strict=True
    )
    print(json.dumps([*verdicts]))


if __name__ == "__main__":
    main()
