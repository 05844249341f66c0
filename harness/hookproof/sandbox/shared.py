"""Programs that share one sandbox, each started and awaited by itself, from any thread."""

import os
import select
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.box import SandboxGone, ended_early
from hookproof.sandbox.clock import TICK, Stopwatch, Watch

_MOST_OUTPUT = 4 * 1024**2


class RunningProgram:
    def __init__(self, outputs: Sequence[IO[bytes]], status: int, watch: Watch) -> None:
        self._outputs, self._status, self._watch = outputs, status, watch
        self._poll = select.poll()
        self._poll.register(status, select.POLLIN)
        self.exit: int | None = None  # negative for a signal

    @property
    def stdout(self) -> bytes:
        return os.pread(self._outputs[0].fileno(), _MOST_OUTPUT, 0)

    @property
    def stderr(self) -> bytes:
        return os.pread(self._outputs[1].fileno(), _MOST_OUTPUT, 0)

    def wait(self, seconds: float, until: Callable[[], object] | None = None) -> bool:
        """Whether it exits, or `until` comes to hold, within so much of its own time."""
        stopwatch = Stopwatch(self._watch)
        while self.exit is None and not (until and until()):
            if self._poll.poll(1000 * TICK / (10 if until else 1)):
                if not (status := os.read(self._status, 64)):
                    raise ended_early("cancelled")
                self.exit = int(status)
            elif stopwatch.read() > seconds:
                return False
        return True


class SharedSandbox:
    """One init process for all of them. It adopts what they leave running, such as a daemon."""

    def __init__(self, box: Sandbox, cwd: Path) -> None:
        self._box, self._cwd, self._lock = box, cwd, threading.Lock()

    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile(dir=self._box.world)

    @contextmanager
    def running(self, argv: Sequence[str], env: Mapping[str, str]) -> Iterator[RunningProgram]:
        """Raises OSError if it cannot start. Its process group ends with the block."""
        status, theirs = os.pipe()
        with (
            open(status, "rb", 0) as pipe,
            open(os.devnull) as null,
            self._file() as out,
            self._file() as err,
        ):
            try:
                streams = [null.fileno(), out.fileno(), err.fileno(), theirs]
                with self._lock:
                    pid = self._box.spawn(argv, env, self._cwd, streams)
            except SandboxGone as gone:
                raise ended_early(str(gone)) from None
            finally:
                os.close(theirs)
            try:
                yield RunningProgram((out, err), status, partial(self._box.usage, pid))
            finally:
                with suppress(SandboxGone), self._lock:
                    self._box.signal(pid, signal.SIGKILL)
                pipe.read()  # the init process must be left a reader for the exit status
