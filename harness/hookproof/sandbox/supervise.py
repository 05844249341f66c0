"""Run commands side by side in a sandbox, and stop any that passes a limit."""

import fcntl
import os
import selectors
import signal
import socket
import sys
import termios
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path

from hookproof.model.activity import Completed, Ending
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.clock import TICK, Stopwatch

OUTPUT_LIMIT = 4 * 1024 * 1024  # bytes on one stream
PROCESS_LIMIT = 100  # alive at once
TERM_GRACE = 1.0  # seconds between SIGTERM and SIGKILL
PIPE_GRACE = 0.5  # seconds that a child may hold a stream open after the command exits
_ABANDON_GRACE = 0.25  # seconds for which a wait must look hopeless
_CHUNK = 65536


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path
    stdin: bytes
    time_limit: Callable[[bytes], float]  # of the output so far, since a hook can detach itself
    abandon: Callable[[], bool] = lambda: False  # asked every tick, to end a wait whose result is known
    on_tick: Callable[[float], object] = lambda _: None  # given the seconds that it has waited for a core
    has_pipes: bool = False  # or else sockets, on which opening /dev/stdin or /dev/stderr fails


def _connected(*, as_pipe: bool) -> tuple[FileIO, FileIO]:
    """The end that reads, and the end that writes."""
    reading, writing = os.pipe() if as_pipe else (end.detach() for end in socket.socketpair())
    return FileIO(reading, "r"), FileIO(writing, "w")


class _Job:
    """Its times are those of its own stopwatch, so that a busy neighbour neither helps nor harms it."""

    def __init__(self, box: Sandbox, command: Command, selector: selectors.BaseSelector) -> None:
        self.box, self.command, self.selector = box, command, selector
        self.unsent = memoryview(command.stdin)
        self.ending = Ending.EXITED
        self.exit: int | None = None
        self.exited_at: float | None = None
        self.stopped_at: float | None = None
        self.hoped_at = self.starved = self.cpu_seconds = 0.0
        self.ignored_sigterm = self.is_finished = False
        self.their_stdin, self.stdin = _connected(as_pipe=command.has_pipes)
        outputs = [_connected(as_pipe=as_pipe) for as_pipe in (command.has_pipes, command.has_pipes, False)]
        self.streams = {ours: bytearray() for ours, _ in outputs}
        self.stdout, self.stderr, self.status = self.streams.values()
        self.open = set(self.streams)
        self.pid = 0
        theirs = [self.their_stdin, *(end for _, end in outputs)]
        try:
            self.pid = box.spawn(command.argv, command.env, command.cwd, [end.fileno() for end in theirs])
        except OSError as error:
            self.ending, self.exited_at = Ending.NOT_STARTED, 0
            self.stderr += os.fsencode(f"cannot start {command.argv[0]}: {error}")
        finally:
            for end in theirs[1:]:
                end.close()
        self.stopwatch = Stopwatch(partial(box.usage, self.pid))
        os.set_blocking(self.stdin.fileno(), False)
        selector.register(self.stdin, selectors.EVENT_WRITE, self)
        for stream in self.streams:
            selector.register(stream, selectors.EVENT_READ, self)

    def transfer(self, stream: FileIO) -> None:
        if stream is self.stdin:
            self.unsent = self.unsent[stream.write(self.unsent[:_CHUNK]) or 0 :]
            if not self.unsent:
                self.selector.unregister(stream)
                self.end_input()
            return
        data, buffer = stream.read(_CHUNK), self.streams[stream]
        if len(buffer) + len(data) > OUTPUT_LIMIT:
            self.stop(Ending.FLOODED, signal.SIGKILL)
            data = b""
        buffer += data
        if not data:
            self.selector.unregister(stream)
            self.open.discard(stream)
            if buffer is self.status and self.exited_at is None:
                self.exit, self.exited_at = int(buffer or -signal.SIGKILL), self.stopwatch.read()
                self.starved = self.stopwatch.lost
            self.is_finished |= not self.open

    def end_input(self) -> None:
        if self.command.has_pipes:
            self.stdin.close()
        else:
            with socket.socket(fileno=os.dup(self.stdin.fileno())) as ours:
                ours.shutdown(socket.SHUT_WR)

    def stop(self, ending: Ending, number: int) -> None:
        if self.stopped_at is None:
            self.cpu_seconds = self.stopwatch.cpu_seconds or 0
            self.ending, self.stopped_at = ending, self.stopwatch.read()
        self.box.signal(self.pid, number)

    def enforce_time(self, now: float) -> None:
        if self.exited_at is not None:
            self.is_finished |= now - self.exited_at > PIPE_GRACE
            return
        self.command.on_tick(self.stopwatch.lost)
        if self.stopped_at is not None:
            if now - self.stopped_at > TERM_GRACE:
                self.ignored_sigterm = self.ending == Ending.OUT_OF_TIME
                self.stop(self.ending, signal.SIGKILL)
        elif now > self.command.time_limit(bytes(self.stdout[:200])):
            self.stop(Ending.OUT_OF_TIME, signal.SIGTERM)
        elif not self.command.abandon():
            self.hoped_at = now
        elif now - self.hoped_at > _ABANDON_GRACE:
            self.stop(Ending.ABANDONED, signal.SIGKILL)

    def result(self) -> Completed:
        assert self.exited_at is not None
        if self.stopped_at is not None:
            self.box.signal(self.pid, signal.SIGKILL)
        unread = int.from_bytes(fcntl.ioctl(self.their_stdin, termios.FIONREAD, bytes(4)), sys.byteorder)
        kept = OUTPUT_LIMIT if self.ending == Ending.EXITED else 4096
        return Completed(
            stdout=self.stdout[:kept].decode(errors="replace"),
            stderr=self.stderr[:kept].decode(errors="replace"),
            exit=self.exit,
            ending=self.ending,
            seconds=self.exited_at + self.starved,
            read_stdin=unread + len(self.unsent) != len(self.command.stdin),
            ignored_sigterm=self.ignored_sigterm,
            held_streams=bool(self.open) and self.stopped_at is None,
            starved=self.starved,
            cpu_seconds=self.cpu_seconds,
        )

    def close(self) -> None:
        for stream in (self.stdin, self.their_stdin, *self.streams):
            stream.close()


def run_together(box: Sandbox, commands: Sequence[Command]) -> list[Completed]:
    earlier = {process.pid for process in box.processes()}
    jobs: list[_Job] = []
    with selectors.DefaultSelector() as selector:
        try:
            jobs.extend(_Job(box, command, selector) for command in commands)
            next_tick = time.monotonic() + TICK
            while not all(job.is_finished for job in jobs):
                _transfer(selector, max(0, next_tick - time.monotonic()))
                if time.monotonic() >= next_tick:
                    _enforce_process_limit(box, jobs, earlier)
                    _enforce_times(selector, jobs)
                    next_tick = time.monotonic() + TICK
            _enforce_process_limit(box, jobs, earlier)
            return [job.result() for job in jobs]
        finally:
            for job in jobs:
                job.close()


def _transfer(selector: selectors.BaseSelector, seconds: float) -> bool:
    ready = selector.select(seconds)
    for key, _ in ready:
        key.data.transfer(key.fileobj)
    return bool(ready)


def _enforce_times(selector: selectors.BaseSelector, jobs: Sequence[_Job]) -> None:
    times = [(job, job.stopwatch.read()) for job in jobs if not job.is_finished]
    # hookproof may be the slow one, so it first hears all that had happened by then.
    for _ in range(OUTPUT_LIMIT // _CHUNK):
        if not _transfer(selector, 0):
            break
    for job, now in times:
        job.enforce_time(now)


def _enforce_process_limit(box: Sandbox, jobs: Sequence[_Job], earlier: set[int]) -> None:
    started = [
        process.notes for process in box.processes(if_more_than=PROCESS_LIMIT) if process.pid not in earlier
    ]
    if len(started) <= PROCESS_LIMIT:
        return
    culprit = max(jobs, key=lambda job: started.count(job.command.env.get("HOOKPROOF_NOTES", "")))
    for job in jobs:
        if job.ending != Ending.NOT_STARTED and (job is culprit or job.exited_at is None):
            job.stop(Ending.FORKED if job is culprit else Ending.ABANDONED, signal.SIGKILL)
    box.end_processes()
