"""Runs in the sandbox, and lets the harness call the reference manager there, by JSON-RPC on stdio."""

import asyncio
import logging
import os
from functools import partial
from pathlib import Path
from typing import Any

from cortex_ref.prism import CortexError, Manager
from cortex_ref.prism.registry import InstalledPlugin, Registry
from hookproof_contracts.bridge import DriverChannel
from hookproof_contracts.prism.tunnel import relay


async def _carry_out(manager: Manager, home: Path, method: str, params: dict[str, Any]) -> Any:
    if method == "environment":
        return dict(os.environ)
    if method == "register":  # a manifest that is made for the sandbox, and lies in no file
        return Registry(home / "registry.json").put(params["manifest"]["name"], InstalledPlugin(**params))
    if method == "records":
        return [r for r in manager.audit.latest(params["name"], 100) if r["event"] == params["event"]]
    if method == "expose":
        reach = partial(asyncio.open_connection, params["host"], params["port"])
        return bool(await asyncio.start_unix_server(partial(relay, reach, {}), params["socket"]))
    return await getattr(manager, method)(**params)


async def main(home: Path) -> None:
    channel = DriverChannel()
    async with Manager(home) as manager:
        while request := await asyncio.to_thread(channel.read):
            try:
                channel.answer(value=await _carry_out(manager, home, *request))
            except CortexError as error:
                channel.answer(fault=error.code, message=str(error))


if __name__ == "__main__":
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    asyncio.run(main(Path.home() / "prism"))
