"""Reach a server: start its command in a sandbox, or connect to its URL."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hookproof.dependencies.runners import Runners
from hookproof.engine.lab import Lab
from hookproof.fakes.http import Reply, is_local
from hookproof.fakes.network import Network
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.detach import detached
from hookproof.hosts.mcp.measuring import ServerMeter
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.hosts.mcp.stdio import Stdio
from hookproof.model.activity import Connection, Request
from hookproof.model.errors import CouldNotTest
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.notes import read_notes, tracing_environment
from hookproof.sandbox.toolchain import Toolchain, find_toolchain
from hookproof.sandbox.writable_folders import WritableFolders
from hookproof.source.reach import Code
from hookproof.source.shell import command_script


def toolchain_of(server: Server) -> Toolchain:
    return find_toolchain(["python", *(part for word in server.argv for part in word.split())])


@contextmanager
def connect(server: Server, lab: Lab, meter: ServerMeter | None = None) -> Iterator[Client]:
    """A client that has sent nothing yet. No process outlives the block, and then its record is complete."""
    if server.untested:
        raise CouldNotTest(f"`{server.name}` is not started: {server.untested}.")
    if server.url is not None and server.is_declared:
        raise CouldNotTest(f"`{server.name}` is remote, and a URL in a manifest is never contacted.")
    if server.url is None:
        with _started(server, lab, meter) as stdio:
            yield Client(stdio, server.config)
    else:
        from hookproof.hosts.mcp.web import Web

        with closing(
            Web(server.url, server.transport, lambda: lab.sandboxes.is_cancelled, server.token)
        ) as web:
            yield Client(web, server.config)


@dataclass(frozen=True)
class Installed:
    """A server that is laid out in a sandbox. All its starts there share their files."""

    box: Sandbox
    launch: Launch
    hosts_tried: Callable[[], list[str]]
    sockets: bool

    def start(self) -> Stdio:
        stdio = Stdio(self.box, self.launch, self.hosts_tried, sockets=self.sockets)
        stdio.record.install, stdio.record.world = self.launch.install, self.box.world
        return stdio


@contextmanager
def _started(server: Server, lab: Lab, meter: ServerMeter | None) -> Iterator[Stdio]:
    with (
        installed(server, lab, meter) as ready,
        closing(WritableFolders(ready.box, ready.box.world)) as folders,
    ):
        before, world = folders.snapshot(), ready.box.world
        with closing(ready.start()) as stdio:
            yield stdio
        changed = sorted(path for path, _ in folders.snapshot().items() - before.items())
        own = (path for path in changed if not path.startswith(f"{world}/notes/"))
        stdio.record.written = tuple(map(folders.as_seen_inside, own))
        if meter:
            has_answered = any(exchange.response for exchange in stdio.record.exchanges)
            stdio.record.coverage = meter.coverage(ready.launch, world, has_answered=has_answered)


@contextmanager
def installed(server: Server, lab: Lab, meter: ServerMeter | None = None) -> Iterator[Installed]:
    toolchain = toolchain_of(server)
    runners = Runners(_code_of(server), toolchain)
    with lab.sandboxes.open([*toolchain.runtimes, *server.readable, *runners.readable]) as (box, world):
        launch = detached(server.lay_out(world) if server.lay_out else copy_of(server, world), world, lab)
        for folder in ("home", "tmp", "notes"):
            (world / folder).mkdir(exist_ok=True)
        runners.install(world, lab.sandboxes)
        respond, is_up = server.responder or (lambda _: Reply()), bool(server.responder)
        with closing(
            Network(box, world, respond, up=is_up, ports=server.ports, extras=server.extras)
        ) as network:
            env = {
                **_environment(world, toolchain, steers=not lab.sandboxes.is_confined or bool(server.extras)),
                **network.environment,
                **server.config.env,
                **launch.env,
            }
            env |= meter.start(launch, world, env) if meter else {}
            tried = partial(_hosts_tried, network, world)
            yield Installed(box, replace(launch, env=env), tried, server.sockets)


def _code_of(server: Server) -> str:
    """Its command, and the scripts that this reaches."""
    command = command_script(shlex.join(server.argv))
    scripts = Code(server.files).reachable_from(command) if server.files else [command]
    return "\n".join(script.text for script in scripts)


def _hosts_tried(network: Network, world: Path) -> list[str]:
    attempts: list[Request | Connection] = [
        *network.service.requests,
        *read_notes(world / "notes").connections,
    ]
    return [attempt.host for attempt in attempts if not is_local(attempt.host)]


def copy_of(server: Server, world: Path) -> Launch:
    install = world / "home/my plugins/1.0.0"
    install.mkdir(parents=True)
    if server.files:
        server.files.copy_to(install)
    return Launch(server.argv, server.env, install / server.cwd, install)


def _environment(world: Path, toolchain: Toolchain, *, steers: bool) -> dict[str, str]:
    """Built from nothing: no variable of the user's reaches a server."""
    tracers = tracing_environment(world)
    if not steers:
        del tracers["PYTHONPATH"]  # it slows an SDK's import
    return {
        **toolchain.environment(world, world / "home"),
        "npm_config_update_notifier": "false",
        "HOOKPROOF_NOTES": str(world / "notes"),
        **tracers,
    }
