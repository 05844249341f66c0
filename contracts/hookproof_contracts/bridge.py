"""Call a reference host that runs in a sandbox, by JSON-RPC on the stdio of a driver script.

Drivers import this module too, so it imports only the standard library.
"""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class BridgeReply:
    value: Any = None
    fault: str = ""  # the code of the host's error
    message: str = ""
    stderr: str = ""
    hosts: tuple[str, ...] = ()  # outside ones that were tried meanwhile
    starved: float = 0  # seconds that the sandbox's processes waited for a core


def driver_command(beside: str, *arguments: str) -> list[str]:
    """For the driver.py beside that file. -E, since the sandbox's tracer is for the plugin."""
    return [sys.executable, "-E", "-P", "-B", str(Path(beside).resolve().with_name("driver.py")), *arguments]


class DriverChannel:
    """A plugin may share the driver's streams, and must neither read a request nor print into an answer."""

    def __init__(self) -> None:
        self._requests, self._answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def read(self) -> tuple[str, dict[str, Any]] | None:
        """The next method and its parameters, or None at the end."""
        if not (line := self._requests.readline()):
            return None
        request = json.loads(line)
        self._id = request["id"]
        return request["method"], request.get("params", {})

    def answer(self, **fields: Any) -> None:
        """With fields of a `BridgeReply`."""
        print(
            json.dumps({"jsonrpc": "2.0", "id": self._id, "result": fields}), file=self._answers, flush=True
        )
