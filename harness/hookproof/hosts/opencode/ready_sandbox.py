"""A sandbox with a scenario's world in it, for either host to play in."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from hookproof.fakes.http import REFUSE, Reply, Responder
from hookproof.fakes.network import Network
from hookproof.hosts.opencode import stage
from hookproof.hosts.opencode.scenario import OpenCodeWorld
from hookproof.model.activity import Completed, Request
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.files import changes, snapshot
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import Toolchain

LONGEST_SCENARIO = 300
_FETCH_HEADER = "x-hookproof"
_NEVER_ANSWERS = Reply(599, b"")
_LARGEST_FILE = 16 * 1024**2


@dataclass
class ReadySandbox:
    box: Sandbox
    places: stage.WorldPaths
    network: Network
    env: dict[str, str]

    def run(
        self, argv: Sequence[str], limit: Callable[[bytes], float], *, keeps_files: bool
    ) -> tuple[Completed, dict[str, bytes]]:
        """How the host ended, and if asked for, the files that changed."""
        world = self.places.world
        before = snapshot(world) if keeps_files else {}
        with open(f"{self.places.records}.starved", "wb", 0) as starved:
            tell = partial(_tell_the_guest, starved.fileno())
            command = Command(argv, self.env, self.places.project, b"", limit, on_tick=tell)
            [completed] = run_together(self.box, [command])
        self.box.end_processes()
        changed = [change.path for change in changes(before, snapshot(world))] if before else []
        ours = (self.places.notes, self.places.records.parent)
        return completed, {str(path): _content(path) for path in changed if path.parent not in ours}

    @property
    def requests(self) -> list[Request]:
        return [_as_sent(request) for request in self.network.service.requests]


@contextmanager
def setting_for(
    box: Sandbox, places: stage.WorldPaths, world: OpenCodeWorld, toolchain: Toolchain
) -> Iterator[ReadySandbox]:
    is_up = bool(world.responder) or world.service.name != REFUSE
    network = Network(box, places.world, _responder(world), up=is_up, ports=world.ports, extras=world.extras)
    with closing(network):
        for port in world.taken_ports:
            with suppress(OSError):
                network.service.listen(box.bind(port))
        yield ReadySandbox(
            box, places, network, {**network.environment, **stage.environment(places, world, toolchain)}
        )


def _tell_the_guest(file: int, starved: float) -> None:
    """Its clock leaves out the seconds that it has waited for a core."""
    os.pwrite(file, b"%8.3f" % starved, 0)


def records_in(places: stage.WorldPaths) -> Iterable[str]:
    return _content(places.records, -1).decode(errors="replace").split("\n")


def _responder(world: OpenCodeWorld) -> Responder:
    """A stall is told to the guest's `fetch` and not acted out, so that its deadline takes no real time."""
    answered: list[Request] = []

    def respond(request: Request) -> Reply:
        reply = world.responder(_as_sent(request)) if world.responder else world.service.reply(len(answered))
        answered.append(request)
        return _NEVER_ANSWERS if reply.stall and _FETCH_HEADER in request.headers else reply

    return respond


def _as_sent(request: Request) -> Request:
    return replace(
        request, headers={name: value for name, value in request.headers.items() if name != _FETCH_HEADER}
    )


def while_it_records(
    records: Path, patience: float, longest: float = LONGEST_SCENARIO
) -> Callable[[bytes], float]:
    """The guest gives up on a hook by itself. This limit is for one that never yields to it."""
    start = time.time()

    def limit(_: bytes) -> float:
        with suppress(OSError):
            return min(max(records.stat().st_mtime - start, 0) + patience, max(longest, patience * 3))
        return max(patience, 30)

    return limit


def _content(path: Path, most: int = _LARGEST_FILE) -> bytes:
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                return file.read(most)
    return b""
