"""A process and all that it starts: how they are found, what they use, and how they are ended."""

import os
import resource
import signal
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil

# In a server's environment. It ties a daemon, or what a killed manager left, to its plugin.
MARK = "CORTEX_PRISM_OWNER"
GRACE = 2.0  # seconds from SIGTERM to SIGKILL


class TreeUsage(NamedTuple):
    processes: int
    memory_mb: float
    cpu_seconds: float


class ProcessTree:
    """Its members are those in the session of its leader, those with its mark, and their descendants."""

    def __init__(self, mark: str = "") -> None:
        self.mark = mark
        self._known: set[psutil.Process] = set()
        self._seen: set[int] = set()  # a sample looks only at new processes, since a machine has hundreds
        self._session: int | None = None
        self._wrapper: int | None = None

    def adopt(self, leader: int, *, is_wrapper: bool = False) -> None:
        with suppress(psutil.Error):
            self._known.add(psutil.Process(leader))
        self._session, self._wrapper = leader, leader if is_wrapper else None

    def members(self, *, by_descent: bool = True) -> set[psutil.Process]:
        """Zombies too, since they still hold their CPU time. Descent costs a file read for each process."""
        self._known = {member for member in self._known if member.is_running()}
        running, parent_of = set(psutil.pids()), {}
        for pid in running - self._seen - {member.pid for member in self._known} - {os.getpid()}:
            with suppress(psutil.Error, OSError):
                if os.getsid(pid) == self._session:
                    self._known.add(psutil.Process(pid))
                elif by_descent:
                    process = psutil.Process(pid)
                    parent_of[process] = process.ppid()
                    if self.mark and process.environ().get(MARK) == self.mark:
                        self._known.add(process)
        parents = {member.pid for member in self._known}
        while children := {p for p, parent in parent_of.items() if parent in parents} - self._known:
            self._known |= children
            parents = {child.pid for child in children}
        self._seen = running
        return set(self._known)

    def usage(self) -> TreeUsage:
        members, memory, cpu = self._living(), 0, 0.0
        for member in members:
            with suppress(psutil.Error):
                memory += member.memory_info().rss
                cpu += sum(member.cpu_times()[:4])
        return TreeUsage(len(members), round(memory / 2**20, 1), round(cpu, 2))

    async def end(self, grace: float) -> bool:
        """SIGTERM, and SIGKILL for what is left after `grace` seconds. True if there was need of it."""
        from asyncio import sleep  # late, since a process tool's call needs no event loop

        self._seen.clear()
        if grace:
            # bubblewrap would die of SIGTERM and take the server down before it could finish.
            _send([member for member in self._living() if member.pid != self._wrapper], signal.SIGTERM)
            deadline = time.monotonic() + grace
            while any(map(_is_alive, self._known)) and time.monotonic() < deadline:
                await sleep(0.02)
        killed, deadline = False, time.monotonic() + GRACE
        while (left := self._living()) and time.monotonic() < deadline:
            killed = True
            _send(left, signal.SIGKILL)
            await sleep(0.02)
        return killed

    def kill(self) -> None:
        _send(self.members(), signal.SIGKILL)

    def _living(self) -> list[psutil.Process]:
        return list(filter(_is_alive, self.members()))


class MeteredChild:
    """A child that leads its own session and runs once, with the totals of its whole tree."""

    def __init__(self, pid: int) -> None:
        self._pid, self._measured_at, self._runnable_seconds = pid, time.monotonic(), 0.0
        self._tree = ProcessTree()
        self._tree.adopt(pid)
        self.exit: int | None = None
        self.cpu_seconds, self.peak_bytes = 0.0, 0

    @property
    def starved_seconds(self) -> float:
        """About how long it was ready to run, and had no core."""
        return max(0, self._runnable_seconds - self.cpu_seconds)

    def measure(self) -> None:
        cpu, sizes, is_runnable = 0.0, [], False
        members = self._tree.members()
        for member in members:
            with suppress(psutil.Error), member.oneshot():
                cpu += sum(member.cpu_times()[:4])
                sizes.append(member.memory_info().rss)
                is_runnable |= member.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        size = sum(sizes)
        if len(sizes) > 1 and size > self.peak_bytes:
            size = max(*sizes, sum(map(_share_of_memory, members)))
        now = time.monotonic()
        self._runnable_seconds += (now - self._measured_at) * is_runnable
        self._measured_at = now
        self.cpu_seconds, self.peak_bytes = max(self.cpu_seconds, cpu), max(self.peak_bytes, size)

    def reap(self, options: int = os.WNOHANG) -> None:
        """The kernel's totals also hold what happened between two measurements."""
        pid, status, used = os.wait4(self._pid, options)
        if pid:
            self.exit = os.waitstatus_to_exitcode(status)
            self.cpu_seconds = max(self.cpu_seconds, used.ru_utime + used.ru_stime)
            # A child starts out with its parent's peak.
            if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.05:
                self.peak_bytes = max(
                    self.peak_bytes, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
                )

    def kill(self) -> None:
        members = self._tree.members(by_descent=self.exit is None)
        with suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)
        _send(members, signal.SIGKILL)
        if self.exit is None:
            self.reap(0)


def _share_of_memory(member: psutil.Process) -> int:
    """A page that several processes share counts once."""
    with suppress(psutil.Error):
        with suppress(psutil.AccessDenied):
            memory = member.memory_full_info()
            return int(getattr(memory, "pss", memory.uss))
        return member.memory_info().rss
    return 0


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _birth(process: psutil.Process) -> tuple[float, int]:
    try:
        return process.create_time(), process.pid
    except psutil.Error:
        return 0, process.pid


def _send(processes: Iterable[psutil.Process], number: int) -> None:
    """Oldest first, so that a parent hears of it before it sees a child die."""
    for process in sorted(processes, key=_birth):
        with suppress(psutil.Error):
            process.send_signal(number)
