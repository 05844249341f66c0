"""The process that keeps a loader's connections open between commands. It leaves once none is open."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from cortex_ref.agent_plugins.loader import HOME_VARIABLE, Loader, home_folder
from cortex_ref.agent_plugins.reports import Json
from cortex_ref.memory.errors import CortexError, Invalid
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.supervisor_client import deliver, start_supervisor


def run_command(method: str, arguments: Json, *, connects: bool = False) -> Any:
    """Call `method` of the loader: that of the supervisor, if one runs or if the call `connects` servers."""
    home = PrismHome(home_folder() / "cortex-ref", HOME_VARIABLE)
    request = {"method": method, "arguments": arguments}

    def alone(lock: BinaryIO, take: Callable[[Json], None]) -> None:
        if connects:
            start_supervisor(home, lock, __name__)
        else:
            lock.close()  # with no connection to guard, others need not wait for a long copy
            asyncio.run(_answer_here(request, take))

    return deliver(home, request, alone)


async def _answer_here(request: Json, emit: Callable[[Json], object]) -> None:
    async with Loader() as loader:
        await _answer(loader, request, emit)


async def _answer(loader: Loader, request: Json, emit: Callable[[Json], object]) -> None:
    try:
        emit({"result": await getattr(loader, request["method"])(**request["arguments"])})
    except (CortexError, OSError) as error:
        emit({"error": str(error), "invalid": isinstance(error, Invalid)})


if __name__ == "__main__":
    from cortex_ref.prism.supervisor import run

    run(lambda _: Loader(Path.cwd().parent), _answer)
