"""Host a native library in a child process, where its crash, its hang or its printing spoils nothing else."""

import multiprocessing
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from cortex_ref.process_tree import GRACE, ProcessTree
from cortex_ref.sdk.errors import RESTART, BrokenPlugin, Cancelled
from cortex_ref.sdk.native import stamp_of
from cortex_ref.sdk.process import DEFAULT_TIMEOUT
from cortex_ref.sdk.protocol import ending
from cortex_ref.sdk.tools import LoadedLibrary, Tool, timed_out
from cortex_ref.sdk.wire_types import Invocation, ToolDescriptor, ToolResult

LOAD_LIMIT = 10  # seconds
_TICK = 0.02


def load_in_child(path: Path) -> LoadedLibrary:
    library = _Library(path)
    return LoadedLibrary([Tool(each, partial(library.execute, each)) for each in library.tools], library.drop)


class _Library:
    """After a crash, the next call loads the same file into a new process."""

    def __init__(self, path: Path) -> None:
        self._path, self._stamp, self._lock = path, stamp_of(path), threading.Lock()
        self._is_dropped = False
        self._child = _Child(path)
        self.tools = self._child.tools

    def execute(
        self, tool: ToolDescriptor, tool_input: Any, invocation: Invocation, cancelled: threading.Event
    ) -> ToolResult:
        limit, request = (
            tool.timeout_secs or DEFAULT_TIMEOUT,
            ("execute", (tool.name, tool_input, invocation)),
        )
        try:
            result: ToolResult = self._running().ask(*request, limit, cancelled)
        except TimeoutError:
            return timed_out(tool.name, limit)
        return result

    def drop(self) -> None:
        with self._lock:
            self._is_dropped, was_running = True, self._child.is_running
            self._child.close()
        if was_running and self._child.exit:
            raise self._child.crash()

    def _running(self) -> "_Child":
        with self._lock:
            if self._is_dropped:
                raise BrokenPlugin("dropped", "the plugin has been dropped")
            if not self._child.is_running:
                self._child.close()
                if stamp_of(self._path) != self._stamp:
                    raise BrokenPlugin("restart", f"{self._child.crash()}, and {RESTART}")
                self._child = _Child(self._path)
            return self._child


class _Child:
    def __init__(self, path: Path) -> None:
        self._link, theirs = multiprocessing.Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "cortex_ref.sdk.library_child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=2,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._tree: ProcessTree | None = ProcessTree()
        self._tree.adopt(self._process.pid)
        self._numbers, self._sending, self._ending = count(), threading.Lock(), threading.Lock()
        self._answers: dict[int, Future[Any]] = {}
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        try:
            self.ask("ready", (), DEFAULT_TIMEOUT)
            self.tools: list[ToolDescriptor] = self.ask("load", (path,), LOAD_LIMIT)
        except BaseException as error:
            self.close()
            if isinstance(error, TimeoutError):
                raise BrokenPlugin("hang", f"the library has not loaded after {LOAD_LIMIT} s") from None
            raise

    @property
    def exit(self) -> int | None:
        return self._process.poll()

    @property
    def is_running(self) -> bool:
        return self.exit is None

    def crash(self) -> BrokenPlugin:
        return BrokenPlugin("crash", f"the process that hosts the library {ending(self.exit or 0)}")

    def ask(
        self, method: str, arguments: tuple[Any, ...], limit: float, cancelled: threading.Event | None = None
    ) -> Any:
        """The ABI cannot stop a call, so one that is late or cancelled runs on, and its answer is dropped."""
        due, answer = time.monotonic() + limit, Future[Any]()
        with self._sending, suppress(OSError):
            self._answers[number := next(self._numbers)] = answer
            self._link.send((number, method, arguments))
        while not wait([answer], _TICK).done:
            if not self.is_running and not wait([answer], _TICK).done:
                self._end_processes()  # a fork of it would keep the listener waiting
                raise self.crash()
            if cancelled and cancelled.is_set():
                raise Cancelled
            if time.monotonic() > due:
                raise TimeoutError
        if isinstance(value := answer.result(), BrokenPlugin):
            raise value
        return value

    def close(self) -> None:
        """It may drop the plugin first. Whatever it has started is killed."""
        if self._link.closed:
            return
        with self._sending, suppress(OSError):
            self._link.send(None)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        self._end_processes()
        self._listener.join(GRACE)
        with self._sending:
            self._link.close()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                number, value = self._link.recv()
                self._answers.pop(number).set_result(value)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE)
        self._end_processes()

    def _end_processes(self) -> None:
        """Once, and soon after its end, since its number may then go to another process."""
        with self._ending:
            if tree := self._tree:
                self._tree = None
                tree.kill()
                self._process.wait()
