"""One sandbox: the harness's end of the line to the init process that runs inside it."""

import marshal
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any, NamedTuple

from hookproof.model.errors import Blocked
from hookproof.model.sandbox import Process, Sandbox, Usage
from hookproof.sandbox.bubblewrap import bubblewrap
from hookproof.sandbox.landlock import write_plan
from hookproof.sandbox.levels import LANDLOCK, NAMESPACE, PORTABLE
from hookproof.sandbox.usage import bytes_read_below, descendants, usage_below

GUEST = Path(__file__).resolve().with_name("guest")
PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
_LOOKS = 100


class SandboxGone(Exception):
    """The init process ended early: the run was cancelled, or a hook killed its parent."""


def ended_early(why: str) -> Blocked:
    return Blocked(
        f"The sandbox ended early: {why or 'the plugin killed its parent process'}.",
        "run `hookproof doctor`, or try another --isolation",
    )


class _Reply(NamedTuple):
    population: int  # -1 where the init process can only tell that there are some
    pid: int
    fds: list[int]


@cache
def _compile_guests() -> None:
    for name in (
        "init_process",
        "sitecustomize",
        "hookproof_lines",
    ):  # a sandbox cannot write their bytecode, and a checkout has none
        SourceFileLoader(name, str(GUEST / f"{name}.py")).get_code(name)


def _init_command(isolation: str, world: Path, readable: Sequence[Path]) -> list[str]:
    """It is imported from its bytecode, since a script would be compiled anew for each sandbox."""
    _compile_guests()
    start = "import sys; sys.path.insert(0, sys.argv[1]); import init_process; {}init_process.main()"
    if isolation == LANDLOCK:
        confine = "from hookproof_landlock.supervisor import confine; confine(sys.argv[2]); "
        return [*PYTHON, "-c", start.format(confine), str(GUEST), str(write_plan(world, readable))]
    wrapper = bubblewrap(world, readable) if isolation == NAMESPACE else []
    return [*wrapper, *PYTHON, "-B", "-c", start.format(""), str(GUEST)]


class InitSandbox(Sandbox):
    """An init process inside the isolation starts and watches all the others."""

    def __init__(self, isolation: str, world: Path, readable: Iterable[Path]) -> None:
        self.is_confined = isolation != PORTABLE
        self.world = world
        self.python_env = {"LANG": "C.UTF-8", "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
        command = _init_command(isolation, world, [*readable, GUEST])
        self._control, inner = socket.socketpair()
        with inner:
            self._init = subprocess.Popen(
                command,
                stdin=inner.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                env=self.python_env,
                start_new_session=True,
            )

    def wait_until_ready(self) -> None:
        self._ask({"do": "look"})

    def spawn(self, argv: Sequence[str], env: Mapping[str, str], cwd: Path, fds: Sequence[int]) -> int:
        return self._ask({"do": "spawn", "argv": list(argv), "env": dict(env), "cwd": str(cwd)}, fds).pid

    def signal(self, group: int, number: int) -> None:
        self._ask({"do": "signal", "group": group, "number": int(number)})

    def bind(self, port: int = 0) -> socket.socket:
        return socket.socket(fileno=self._ask({"do": "bind", "port": port}).fds[0])

    def open_folder(self, path: str) -> int:
        return self._ask({"do": "open", "path": path}).fds[0]

    def end_processes(self) -> None:
        self._ask({"do": "end"})

    def processes(self, *, if_more_than: int = 0) -> list[Process]:
        if sys.platform != "linux":
            return self._census()
        for _ in range(_LOOKS):
            if 0 <= self._ask({"do": "look"}).population <= if_more_than:
                break
            if found := self._census():
                return found
            time.sleep(0.002)  # a process in the middle of `exec` has no command line to read
        return []

    def usage(self, pid: int | None = None) -> Usage:
        return usage_below(self._init.pid, pid)

    def bytes_read(self) -> int:
        return bytes_read_below(self._init.pid)

    def is_busy(self) -> bool:
        import psutil

        for process in self.processes():
            with suppress(psutil.Error):
                threads = [process.pid]
                if sys.platform == "linux":  # there each thread has a status of its own
                    threads = [thread.id for thread in psutil.Process(process.pid).threads()]
                states = {psutil.Process(thread).status() for thread in threads}
                if states & {psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP, psutil.STATUS_TRACING_STOP}:
                    return True
        return False

    def cancel(self) -> None:
        """Let the init process go, which ends every process. Safe from any thread."""
        with suppress(OSError):
            self._control.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.cancel()
        self._control.close()
        self._init.communicate()
        if not self.is_confined and (self._init.returncode or sys.platform != "linux"):
            for process in self._census():
                with suppress(OSError):
                    os.kill(process.pid, 9)

    def _census(self) -> list[Process]:
        import psutil

        adopted = sys.platform == "linux" and self._init.poll() is None
        # Elsewhere orphans leave the tree, and only their environment ties them to this sandbox.
        pids = descendants(self._init.pid) if adopted else psutil.pids()
        found = []
        for pid in pids[1:] if adopted and self.is_confined else pids:
            with suppress(psutil.Error, OSError):
                candidate = psutil.Process(pid)
                notes = candidate.environ().get("HOOKPROOF_NOTES", "")
                if (adopted or notes.startswith(f"{self.world}/")) and (argv := candidate.cmdline()):
                    found.append(Process(candidate.pid, tuple(argv), notes))
        return found

    def _ask(self, request: dict[str, Any], fds: Sequence[int] = ()) -> _Reply:
        body = marshal.dumps(request)
        try:
            socket.send_fds(self._control, [b"%08d" % len(body)], fds)
            self._control.sendall(body)
            reply, passed, _, _ = socket.recv_fds(self._control, 4096, 1)
        except OSError:
            reply = b""
        if not reply:
            self.cancel()
            assert self._init.stderr
            raise SandboxGone(self._init.stderr.read().decode(errors="replace").strip())
        population, pid, problem = reply.decode(errors="replace").split(" ", 2)
        if problem:
            raise OSError(problem)
        return _Reply(int(population), int(pid), passed)
