"""Take a session's Python hooks out of the sandbox, and run them here in the same world."""

import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from hookproof.fakes.http import Reply, is_local
from hookproof.fakes.network import Network
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.model.activity import Completed, Request
from hookproof.sandbox.supervise import Command
from hookproof.scenarios.programs import WatchedProgram, note_spawn
from hookproof.scenarios.texts import each_text
from hookproof.testing.in_process.command_line import python_call
from hookproof.testing.in_process.http import Answerer, fake_http
from hookproof.testing.in_process.imports import Sources
from hookproof.testing.in_process.programs import fake_programs
from hookproof.testing.in_process.script import run_script


class PythonHooks:
    def __init__(self) -> None:
        self.has_run = False
        self.others: list[str] = []  # the commands that were left to the sandbox

    def __call__(self, dispatcher: Dispatcher, command: Command) -> Command | Completed:
        if not (call := python_call(dispatcher.box, command)):
            self.others.append(command.argv[-1])
            return command
        self.has_run = True
        world, places = dispatcher.scenario.world, dispatcher.places
        sources = Sources(places.install, dispatcher.plugin.shipment.root)
        answers = {
            fake.name: each_text(list(fake.answers), fake.fill)
            for fake in world.binaries
            if isinstance(fake, WatchedProgram) and fake.answers
        }

        def answer(request: Request) -> Reply | None:
            is_refused = is_local(request.host) and not world.responder
            return None if is_refused else dispatcher.network.service.answer(request)

        with (
            _other_clients(dispatcher, answer) as steering,
            fake_http(answer),
            fake_programs(answers, inherit=True) as fakes,
        ):
            done = run_script(
                replace(call, env={**call.env, **steering}), command.cwd, command.stdin, sources
            )
        for spawn in fakes.spawns():
            note_spawn(places.world, spawn)
        # The host knows the plugin's files by the paths of their copies.
        stdout, stderr = (
            text.replace(f"{sources.original}/", f"{sources.copy}/") for text in (done.stdout, done.stderr)
        )
        return replace(done, stdout=stdout, stderr=stderr)


@contextmanager
def _other_clients(dispatcher: Dispatcher, answer: Answerer) -> Iterator[dict[str, str]]:
    """The sandbox's loopback is private, so httpx, sockets and the hook's children get a fake on ours."""

    def bind() -> socket.socket:
        (bound := socket.socket()).bind(("127.0.0.1", 0))
        return bound

    here: Any = SimpleNamespace(bind=bind, is_confined=False)
    world = dispatcher.scenario.world
    (folder := dispatcher.places.world / "props/network").mkdir(exist_ok=True)
    network = Network(
        here,
        folder,
        lambda request: answer(request) or Reply(body=b"", raw=True),
        up=bool(world.responder),
        ports=(),
        extras=world.extras,
    )
    local, outside, proxy = (
        int(network.environment[f"HOOKPROOF_{n}_PORT"]) for n in ("LOCAL", "OUTSIDE", "PROXY")
    )
    connect = socket.socket.connect

    def aim(host: object, port: object) -> tuple[str, int]:
        is_ours = host == "127.0.0.1" and port in (local, outside, proxy)
        return "127.0.0.1", int(str(port)) if is_ours else local if is_local(str(host)) else outside

    def look_up(host: object, port: object, *_: object, **__: object) -> list[Any]:
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", aim(host, port))]

    def steered(client: socket.socket, address: Any) -> None:
        connect(client, aim(*address[:2]) if isinstance(address, tuple) else address)

    def steered_quietly(client: socket.socket, address: Any) -> int:
        try:
            steered(client, address)
        except OSError as error:
            return error.errno or 1
        return 0

    with (
        closing(network),
        patch.object(socket, "getaddrinfo", look_up),
        patch.multiple(socket.socket, connect=steered, connect_ex=steered_quietly),
    ):
        yield network.environment
