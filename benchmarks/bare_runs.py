"""Record every run of a plugin that a check makes, and repeat those runs with no harness around them."""

import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from unittest.mock import patch

from hookproof.engine.lab import Lab
from hookproof.fakes.http import Reply
from hookproof.fakes.network import Network
from hookproof.model.errors import Disturbed
from hookproof.sandbox.supervise import Command, run_together

HOSTS = ("hookproof.hosts.command_hooks.dispatch", "hookproof.hosts.opencode.ready_sandbox")
TRACERS = ("BASH_ENV", "PYTHONPATH", "NODE_OPTIONS")


@dataclass
class Scenario:
    world: Path
    files: Path  # a copy of the world, from just before its first run
    is_up: bool
    mostly_waits: bool
    events: list[list[Command]] = field(default_factory=list)  # the commands of each run side by side
    exits: list[int | None] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)


@contextmanager
def recording(keep: Path) -> Iterator[list[Scenario]]:
    scenarios, current, play = [], threading.local(), Lab.start

    def noting_waits(lab, label, work, *, key=None, mostly_waits=False):
        def marked():
            current.mostly_waits, current.scenario = mostly_waits, None
            try:
                return work()
            except Disturbed:  # it is played again, and must not count twice
                if current.scenario:
                    current.scenario.events.clear()
                raise

        return play(lab, label, marked, key=key, mostly_waits=mostly_waits)

    def network(box, world, responder, *, up, **options):
        current.scenario = scenario = Scenario(world, keep / world.name, up, current.mostly_waits)
        scenarios.append(scenario)

        def respond(request):
            scenario.replies.append(reply := responder(request))
            return reply

        return Network(box, world, respond, up=up, **options)

    def run(box, commands, *more, **options):
        scenario = current.scenario
        if not scenario.events:
            shutil.copytree(scenario.world, scenario.files, symlinks=True)
        completed = run_together(box, commands, *more, **options)
        scenario.events.append(list(commands))
        scenario.exits += (done.exit for done in completed)
        return completed

    with ExitStack() as patches:
        patches.enter_context(patch.object(Lab, "start", noting_waits))
        for host in HOSTS:
            patches.enter_context(patch(f"{host}.Network", network))
            patches.enter_context(patch(f"{host}.run_together", run))
        yield scenarios
    scenarios[:] = [scenario for scenario in scenarios if scenario.events]


class Loopback:
    """What `Network` needs of a sandbox."""

    is_confined = False

    def bind(self, port: int = 0) -> socket.socket:
        bound = socket.socket()
        bound.bind(("127.0.0.1", port))
        return bound


class Replay:
    """Making it puts the folders and the server in place, so that calling it only runs the plugin."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario, self.exits, self.answered = scenario, [], 0
        shutil.rmtree(scenario.world, ignore_errors=True)
        shutil.copytree(scenario.files, scenario.world, symlinks=True)
        for program in (scenario.world / "bin").iterdir():
            if "\nexec " in program.read_text():  # a shim, where a fake would answer by itself
                program.unlink()
        self._network = Network(Loopback(), scenario.world, self._respond, up=scenario.is_up, ports=())

    def _respond(self, _) -> Reply:
        self.answered += 1
        return next(iter(self.scenario.replies[self.answered - 1 :]), Reply())

    def __call__(self) -> None:
        with closing(self._network):
            for commands in self.scenario.events:
                if len(commands) == 1:
                    self.exits.append(self._run(commands[0]))
                elif commands:
                    with ThreadPoolExecutor(len(commands)) as side_by_side:
                        self.exits += side_by_side.map(self._run, commands)

    def _run(self, command: Command) -> int:
        env = {name: value for name, value in command.env.items() if name not in TRACERS}
        env |= self._network.environment
        return subprocess.run(
            command.argv, input=command.stdin, env=env, cwd=command.cwd, capture_output=True
        ).returncode

    @property
    def is_faithful(self) -> bool:
        return (self.exits, self.answered) == (self.scenario.exits, len(self.scenario.replies))


def bare_seconds(replays: list[Replay], programs: list[list[str]], jobs: int) -> float:
    """As in the harness, a scenario that mostly waits does not take up a worker."""
    plain = [partial(subprocess.run, argv, check=True, capture_output=True) for argv in programs]
    start = time.perf_counter()
    with ThreadPoolExecutor(jobs) as workers, ThreadPoolExecutor(jobs * 4) as waiters:
        futures = [(waiters if each.scenario.mostly_waits else workers).submit(each) for each in replays]
        for future in [*futures, *map(workers.submit, plain)]:
            future.result()
    return time.perf_counter() - start
