"""The conditions under which the gate is run. Each yields its runs as they end."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

from chores.stability.compare import Verdicts
from chores.stability.stranger import as_nobody
from hookproof.sandbox.bubblewrap import namespace_obstacle

LONGEST_RUN = 3600  # seconds
# It ends with the process that holds its input, however that ends.
_BUSY_LOOP = """import os, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0))).start()
while True: pass"""


@dataclass(frozen=True)
class Run:
    name: str
    seconds: float
    verdicts: Verdicts = field(default_factory=dict)
    error: str = ""
    skips_aside: bool = False


@dataclass(frozen=True)
class Gate:
    arguments: Sequence[str]
    runs: int
    loops: int

    def run(
        self, name: str, *options: str, within: Sequence[str] = (), python: str = sys.executable, **popen: Any
    ) -> Run:
        argv = [*within, python, "-m", "chores.stability.gate", *self.arguments, *options]
        started = time.monotonic()
        try:
            done = subprocess.run(argv, capture_output=True, text=True, timeout=LONGEST_RUN, **popen)
        except subprocess.TimeoutExpired:
            return Run(name, LONGEST_RUN, error="it did not end")
        seconds = time.monotonic() - started
        if done.returncode:
            return Run(name, seconds, error=f"it exited {done.returncode}: {done.stderr[-2000:].strip()}")
        return Run(name, seconds, json.loads(done.stdout), skips_aside="portable" in options)


@contextmanager
def busy_loops(count: int) -> Iterator[None]:
    """Each in a session of its own, since Linux may give all of one session a single share."""
    with ExitStack() as loops:
        for _ in range(count):
            argv = [sys.executable, "-I", "-S", "-c", _BUSY_LOOP]
            loops.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE, start_new_session=True))
        yield


def load(gate: Gate) -> Iterator[Run]:
    with busy_loops(gate.loops):
        for number in range(1, gate.runs + 1):
            yield gate.run(f"beside {gate.loops} busy loops, run {number} of {gate.runs}")


def non_root(gate: Gate) -> Iterator[Run]:
    if os.getuid():
        yield gate.run(f"as user {os.getuid()}")
        return
    with as_nobody() as (python, popen):
        yield gate.run("as nobody", python=python, **popen)


def one_job(gate: Gate) -> Iterator[Run]:
    yield gate.run("with --jobs 1", "--jobs", "1")


def two_gates(gate: Gate) -> Iterator[Run]:
    with ThreadPoolExecutor(2) as pool:
        yield from pool.map(gate.run, ("the first of two at once", "the second of two at once"))


def private_network() -> list[str]:
    return [shutil.which("bwrap") or "bwrap", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]


def port(gate: Gate) -> Iterator[Run]:
    if obstacle := namespace_obstacle():
        raise obstacle
    beside = [*private_network(), sys.executable, "-m", "chores.stability.neighbours"]
    for isolation in ("namespace", "portable"):
        yield gate.run(f"with port 7438 taken, under {isolation}", "--isolation", isolation, within=beside)


def portable(gate: Gate) -> Iterator[Run]:
    """Away from the machine's own services, where that can be had."""
    within = [] if namespace_obstacle() else private_network()
    yield gate.run("under portable", "--isolation", "portable", within=within)


PARTS: dict[str, Callable[[Gate], Iterator[Run]]] = {
    part.__name__.replace("_", "-"): part for part in (non_root, one_job, two_gates, port, portable, load)
}
