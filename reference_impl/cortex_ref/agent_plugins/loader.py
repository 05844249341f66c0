"""Load and unload packages. Connections last as long as the loader, and skills and data outlast it."""

import asyncio
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Fault
from cortex_ref.agent_plugins.launch import prepare_launch
from cortex_ref.agent_plugins.package import Package, inspect
from cortex_ref.agent_plugins.reports import Json, describe
from cortex_ref.agent_plugins.servers import CONFIG
from cortex_ref.agent_plugins.skill_import import import_skill
from cortex_ref.memory.errors import Invalid, NotFound, Unavailable

if TYPE_CHECKING:
    from cortex_ref.agent_plugins.connection import ServerConnection

HOME_VARIABLE = "CORTEX_AGENT_PLUGINS_HOME"
TIMEOUT = 30.0  # seconds for a server to connect, and for a call

Folder = str | os.PathLike[str]


def home_folder(given: Folder | None = None) -> Path:
    return (
        Path(given or os.environ.get(HOME_VARIABLE) or "~/.hivemindos/agent-plugins").expanduser().resolve()
    )


class Loader:
    """Use it with `async with`."""

    def __init__(self, home: Folder | None = None) -> None:
        self.home = home_folder(home)
        self._connections: dict[str, dict[str, ServerConnection]] = {}
        self._turns = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*map(self._disconnect, [*self._connections]))

    @property
    def is_busy(self) -> bool:
        return any(not each.ending for servers in self._connections.values() for each in servers.values())

    async def load(
        self,
        path: Folder,
        *,
        skills: bool = True,
        mcp: bool = True,
        brain: Folder | None = None,
        timeout: float = TIMEOUT,
        env: Mapping[str, str] | None = None,
    ) -> Json:
        """A rejected package changes nothing. `env` is the environment to take the minimal one from."""
        package = await asyncio.to_thread(inspect, path)
        report, said = describe(package), list[Diagnostic]()
        if report["rejected"]:
            return report
        name = report["name"]
        async with self._turns[name]:
            data = self._make_data_folder(name, package.root)
            await self._disconnect(name)
            if mcp and package.servers:
                self._connect(name, package, data, os.environ if env is None else env, timeout)
            connections = self._connections.get(name, {})
            settled = asyncio.gather(*(connection.settle() for connection in connections.values()))
            into = Path(brain or self.home / "brain").absolute()
            for skill, row in zip(package.skills, report["skills"], strict=True):
                row |= (
                    await asyncio.to_thread(import_skill, into, name, skill, said)
                    if skills
                    else {"status": "off"}
                )
            await settled
        for row in report["servers"]:
            row |= _state(connections[row["name"]]) if mcp else {"status": "off"}
            if row["status"] == "failed":
                fault = Fault(f"it {_in_one_line(row['reason'])}", "put that right, and load again", "7.2.2")
                said.append(fault.at("entry", "mcp-server-load-failed", CONFIG, row["name"]))
        return report | {"data": str(data), "diagnostics": [*report["diagnostics"], *map(asdict, said)]}

    async def unload(self, name: str) -> list[str]:
        """The servers that it disconnected."""
        if name not in self._connections and name not in self._ever_loaded():
            raise NotFound(
                f"no package named {name!r} was loaded; known: {', '.join(self._ever_loaded()) or 'none'}"
            )
        async with self._turns[name]:
            return await self._disconnect(name)

    async def connections(self) -> list[Json]:
        return [
            {"plugin": plugin, "name": name, **_state(connection)}
            for plugin, servers in self._connections.items()
            for name, connection in servers.items()
        ]

    async def call(self, name: str, server: str, tool: str, arguments: Json | None = None) -> Json:
        if not isinstance(arguments, dict | None):
            raise Invalid("the arguments must be a JSON object")
        async with self._turns[name]:
            servers = self._connections.get(name, {})
        if server not in servers:
            known = f"it has: {', '.join(servers)}" if servers else "load the package"
            raise NotFound(f"{name!r} has no connected server named {server!r}; {known}")
        return await servers[server].call(tool, arguments or {})

    def _connect(
        self, name: str, package: Package, data: Path, env: Mapping[str, str], timeout: float
    ) -> None:
        from cortex_ref.agent_plugins.connection import ServerConnection  # late, since the SDK takes a second

        self._connections[name] = {
            server: ServerConnection(
                server, entry, partial(prepare_launch, entry, package.root, data, env), timeout
            )
            for server, entry in package.servers.items()
        }

    async def _disconnect(self, name: str) -> list[str]:
        servers = self._connections.pop(name, {})
        live = [server for server, connection in servers.items() if not connection.ending]
        await asyncio.gather(*(connection.close() for connection in servers.values()))
        return live

    def _make_data_folder(self, name: str, root: Path) -> Path:
        """One for each install, named as HivemindOS names it."""
        folder = (
            self.home / "data"
        ).resolve() / f"{name}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:12]}"
        if folder.is_symlink():
            raise Unavailable(f"the data folder {folder} is a link; move it away")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(f"cannot use {folder}: {error.strerror}; set {HOME_VARIABLE}") from None
        return folder

    def _ever_loaded(self) -> list[str]:
        return sorted({folder.name.rpartition("-")[0] for folder in self.home.glob("data/*-*")})


def _in_one_line(reason: str) -> str:
    """A server's stderr follows how it ended, and its row keeps all of that."""
    if "\n" not in reason:
        return reason
    lines = reason.splitlines()
    last = next((line for line in reversed(lines[1:]) if re.match(r"[\w.]*(Error|Exception)\b", line)), "")
    return f"{lines[0].partition(': ')[0]}: {last}".removesuffix(": ")


def _state(connection: "ServerConnection") -> Json:
    if connection.ending:
        return {"status": "failed", "reason": connection.ending}
    return {"status": "connected", "tools": connection.tools}
