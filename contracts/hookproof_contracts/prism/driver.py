"""Runs in the sandbox, and lets the harness call the reference manager there, by JSON-RPC on stdio."""

import asyncio
import json
import logging
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

from cortex_ref.prism import CortexError, Manager
from cortex_ref.prism.registry import InstalledPlugin, Registry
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
    async with Manager(home) as manager:
        while line := await asyncio.to_thread(sys.stdin.readline):
            request = json.loads(line)
            try:
                outcome = {"value": await _carry_out(manager, home, request["method"], request["params"])}
            except CortexError as error:
                outcome = {"code": error.code, "message": str(error)}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": outcome}), flush=True)


if __name__ == "__main__":
    logging.getLogger("mcp").setLevel(logging.CRITICAL)
    asyncio.run(main(Path.home() / "prism"))
