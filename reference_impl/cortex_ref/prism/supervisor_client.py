"""Carry out one command: through the supervisor if there is one, or if the command needs one."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, BinaryIO

from cortex_ref.memory.errors import CortexError, Invalid, Unavailable
from cortex_ref.prism.home import GREETING, SOCKET, PrismHome

Json = dict[str, Any]


_LOG = "supervisor.log"
_PATIENCE = 20  # seconds


def run_command(home: PrismHome, method: str, arguments: Json, show: Callable[[Json], None] | None) -> Any:
    """Call `method` of the manager. `show` is given the audit records as they are made."""
    request = {"method": method, "arguments": arguments, "verbose": bool(show)}

    def alone(lock: BinaryIO, take: Callable[[Json], None]) -> None:
        if method in ("call", "tools", "probe"):
            start_supervisor(home, lock, "cortex_ref.prism.supervisor")
        else:
            _answer_here(home, lock, request, take)

    return deliver(home, request, alone, show)


def deliver(
    home: PrismHome,
    request: Json,
    alone: Callable[[BinaryIO, Callable[[Json], None]], None],
    show: Callable[[Json], None] | None = None,
) -> Any:
    """The result of `request`. With no supervisor, `alone` gets the lock, and starts one or answers."""
    outcome: Json = {}

    def take(message: Json) -> None:
        if show and "record" in message:
            show(message["record"])
        outcome.update(message)

    deadline = time.monotonic() + _PATIENCE
    while not outcome and not _ask_supervisor(home, request, take):
        if time.monotonic() > deadline:
            raise Unavailable(
                f"the manager of {home.path} does not answer: a program has it open, or see {_LOG}"
            )
        if lock := home.lock():
            alone(lock, take)
        else:
            time.sleep(0.03)
    if "error" in outcome:
        raise (Invalid if outcome["invalid"] else CortexError)(outcome["error"])
    if "result" not in outcome:
        raise Unavailable(f"the supervisor ended before it answered; see {home.path / _LOG}")
    return outcome["result"]


def _ask_supervisor(home: PrismHome, request: Json, take: Callable[[Json], None]) -> bool:
    """False if none took the request, which is then safe to send again."""
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as lines:
        try:
            connection.settimeout(_PATIENCE)
            with chdir(home.path):
                connection.connect(SOCKET)
            if not (greeting := lines.readline()):
                return False
        except OSError:
            return False
        if json.loads(greeting) != GREETING:
            raise Unavailable("a supervisor of another release is running; wait until its plugins are idle")
        connection.settimeout(None)
        with suppress(ConnectionError):
            connection.sendall(json.dumps(request).encode() + b"\n")
            for line in lines:
                if line.endswith(b"\n"):
                    take(json.loads(line))
    return True


def start_supervisor(home: PrismHome, lock: BinaryIO, module: str) -> None:
    """It inherits the lock and a socket that already listens, so that no second one can start."""
    with lock, socket.socket(socket.AF_UNIX) as listener, chdir(home.path), open(_LOG, "wb") as log:
        Path(SOCKET).unlink(missing_ok=True)
        listener.bind(SOCKET)
        os.chmod(SOCKET, 0o600)
        listener.listen(128)
        passed = (lock.fileno(), listener.fileno())
        subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, passed)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=passed,
            start_new_session=True,
        )


def _answer_here(home: PrismHome, lock: BinaryIO, request: Json, take: Callable[[Json], None]) -> None:
    import asyncio

    from cortex_ref.prism.manager import Manager
    from cortex_ref.prism.supervisor import answer

    async def run() -> None:
        async with Manager(home.path, lock=lock) as manager:
            await answer(manager, request, take)

    asyncio.run(run())
