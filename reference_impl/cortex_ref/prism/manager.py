"""The plugin manager: a registry, and the servers that run for it."""

import asyncio
import json
import os
import shutil
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self, TypeVar

from cortex_ref.memory.errors import Conflict, Forbidden, Invalid, Unavailable
from cortex_ref.prism.audit import Audit
from cortex_ref.prism.confine import bubblewrap, undeclared_note
from cortex_ref.prism.errors import ServerError
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.launch import plan_launch
from cortex_ref.prism.manifest import FILE, parse_manifest, read_manifest
from cortex_ref.prism.output_cap import Json
from cortex_ref.prism.registry import InstalledPlugin, Registry
from cortex_ref.process_tree import GRACE, ProcessTree

if TYPE_CHECKING:
    from cortex_ref.prism.server import ManagedServer
    from cortex_ref.prism.session import Conversation

Answer = TypeVar("Answer")
Environment = Mapping[str, str] | None  # of the caller; by default this process's


class Manager:
    """Use it in `async with`, which takes the folder's lock and ends every server on the way out."""

    def __init__(self, home: str | Path | None = None, *, lock: BinaryIO | None = None) -> None:
        self._home, self._lock = PrismHome.at(home, os.environ), lock
        self._registry = Registry(self._home.path / "registry.json")
        self._servers: dict[str, ManagedServer] = {}
        self.audit = Audit(self._home)

    async def __aenter__(self) -> Self:
        self._lock = self._lock or self._home.lock()
        if not self._lock:
            raise Unavailable(f"another manager is using {self._home.path}")
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(self._stop(name, "closed") for name in self._servers))
        if self._lock:
            self._lock.close()
            self._lock = None

    @property
    def is_busy(self) -> bool:
        return any(not server.life.done() for server in self._servers.values())

    async def install(self, path: str | Path, *, unconfined: bool = False, env: Environment = None) -> Json:
        """Register the plugin where it is. Installing the same folder again takes up its new manifest.

        `unconfined` gives it the user's rights. It holds until the next install, which must say it again.
        """
        if not isinstance(unconfined, bool):  # "false" would count as consent
            raise Invalid(f"unconfined must be True or False, not {unconfined!r}")
        file = Path(path) if Path(path).is_file() else Path(path, FILE)
        fields, folder = read_manifest(file), str(file.parent.resolve())
        manifest = parse_manifest(fields, file)
        name, earlier = manifest.name, self._registry.entries().get(manifest.name)
        if earlier and earlier.folder != folder:
            raise Conflict(f"{name} is already installed from {earlier.folder}; uninstall that first")
        held_to = None if unconfined else manifest.confinement
        try:
            if held_to:
                bubblewrap(manifest, Path(folder), (env or os.environ).get("PATH"))
        except Forbidden as refusal:
            self.audit.record(name, "refused", folder=folder, version=manifest.version, detail=str(refusal))
            raise
        self._registry.put(
            name, InstalledPlugin(folder, fields, earlier.enabled if earlier else True, unconfined)
        )
        granted = asdict(held_to) if held_to else None
        self.audit.record(
            name,
            "installed",
            folder=folder,
            version=manifest.version,
            unconfined=unconfined,
            permissions=granted,
        )
        if earlier:
            await self._stop(name, "reinstalled")
        return self._status(name, self._registry.get(name))

    async def enable(self, name: str) -> Json:
        self._registry.put(name, entry := replace(self._registry.get(name), enabled=True))
        self.audit.record(name, "enabled")
        return self._status(name, entry)

    async def disable(self, name: str) -> Json:
        self._registry.put(name, entry := replace(self._registry.get(name), enabled=False))
        await self._stop(name, "disabled")
        self.audit.record(name, "disabled")
        return self._status(name, entry)

    async def uninstall(self, name: str) -> Json:
        """Kill its processes and delete its data. Its own folder and its audit trail stay."""
        self._registry.get(name)
        self._registry.put(name, None)
        await self._stop(name, "uninstalled", grace=0)
        if self._home.data(name).exists():
            shutil.rmtree(self._home.data(name))
        self.audit.record(name, "uninstalled")
        return {"name": name, "state": "uninstalled"}

    async def plugins(self) -> list[Json]:
        return [self._status(name, entry) for name, entry in self._registry.entries().items()]

    async def tools(self, name: str, *, env: Environment = None) -> list[Json]:
        return await self._ask(name, lambda session: session.tools(), env)

    async def probe(self, name: str, *, env: Environment = None) -> list[Json]:
        """As `tools`, but a server that is started for this does not stay."""
        was_running = name in self._servers and self._servers[name].takes_calls
        try:
            return await self.tools(name, env=env)
        finally:
            if not was_running and (server := self._servers.get(name)):
                server.retire("listed", "was stopped, since it was started only to list its tools")
                if server.is_ending:
                    await asyncio.wait([server.life])

    async def call(
        self, name: str, tool: str, arguments: Json | None = None, *, env: Environment = None
    ) -> Json:
        """A tool's own failure is a result with `isError`. Any other raises CortexError."""
        try:
            if not isinstance(arguments, dict | None):
                raise TypeError(f"this is {type(arguments).__name__}")
            json.dumps([tool, arguments], allow_nan=False, ensure_ascii=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise Invalid(f"the arguments must be a JSON object: {error}") from None
        return await self._ask(name, lambda session: session.call(tool, arguments or {}), env)

    async def _ask(
        self, name: str, request: "Callable[[Conversation], Awaitable[Answer]]", env: Environment
    ) -> Answer:
        try:
            return await (await self._server(name, env)).ask(request)
        except ServerError as error:
            if error.code != "session-lost":  # only then is it certain that the tool did not run
                raise
        return await (await self._server(name, env)).ask(request)

    async def _server(self, name: str, env: Environment) -> "ManagedServer":
        while True:
            entry = self._registry.get(name)
            if not entry.enabled:
                raise Conflict(f"{name} is disabled; enable it first")
            manifest, caller = parse_manifest(entry.manifest), os.environ if env is None else env
            launch = plan_launch(manifest, Path(entry.folder), caller, confined=not entry.unconfined)
            server = self._servers.get(name)
            if not server or server.life.done():
                from cortex_ref.prism.server import ManagedServer  # the SDK takes a second to import

                server = self._servers[name] = ManagedServer(launch, self._home, self.audit)
            if server.takes_calls and server.launch == launch:
                return server
            if server.takes_calls:
                server.retire("changed", "was stopped, since a variable that it uses has changed")
            await asyncio.wait([server.life])

    async def _stop(self, name: str, reason: str, grace: float = GRACE) -> None:
        if (server := self._servers.get(name)) and not server.life.done():
            server.stop(reason, f"was {reason}", grace=grace)
            await asyncio.wait([server.life])
        elif reason != "closed":
            await ProcessTree(self._home.mark_of(name)).end(grace)  # what a killed manager may have left

    def _status(self, name: str, entry: InstalledPlugin) -> Json:
        manifest, server = parse_manifest(entry.manifest), self._servers.get(name)
        is_running = server is not None and server.takes_calls
        held_to = None if entry.unconfined else manifest.confinement
        status: Json = {
            "name": name,
            "version": manifest.version,
            "folder": entry.folder,
            "transport": manifest.transport,
            "confined": bool(held_to),
            "state": "running" if is_running else "stopped" if entry.enabled else "disabled",
        }
        if held_to:
            status["permissions"] = asdict(held_to)
        if held_to and not manifest.permissions:
            status["note"] = undeclared_note(Path(entry.folder))
        if server and is_running and server.process:
            return {**status, "pid": server.process.pid, **server.tree.usage()._asdict()}
        return status
