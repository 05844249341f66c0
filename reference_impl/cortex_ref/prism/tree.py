"""All the processes of one plugin: what they use, and how they are ended."""

import asyncio
import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import psutil

from cortex_ref.prism.home import PrismHome

# In a server's environment. It ties a daemon, or what a killed manager left, to its plugin.
MARK = "CORTEX_PRISM_OWNER"
GRACE = 2.0  # seconds from SIGTERM to SIGKILL


class Usage(NamedTuple):
    processes: int
    memory_mb: float
    cpu_seconds: float


class Tree:
    def __init__(self, home: PrismHome | None = None, plugin: str = "") -> None:
        """Without a home it has no mark, and knows its processes by session and descent alone."""
        self.mark = f"{plugin} in {home.path}" if home else ""
        self._known: set[psutil.Process] = set()
        self._seen: set[int] = set()  # a sample looks only at new processes, since a machine has hundreds
        self._session: int | None = None
        self._wrapper: int | None = None

    def adopt(self, pid: int, *, is_wrapper: bool) -> None:
        with suppress(psutil.Error):
            self._known.add(psutil.Process(pid))
        self._session, self._wrapper = pid, pid if is_wrapper else None

    def usage(self) -> Usage:
        members, memory, cpu = self._members(), 0, 0.0
        for member in members:
            with suppress(psutil.Error):
                memory += member.memory_info().rss
                cpu += sum(member.cpu_times()[:4])
        return Usage(len(members), round(memory / 2**20, 1), round(cpu, 2))

    async def end(self, grace: float) -> bool:
        """SIGTERM, and SIGKILL for what is left after `grace` seconds. True if there was need of it."""
        self._seen.clear()
        if grace:
            # bubblewrap would die of SIGTERM and take the server down before it could finish.
            _send([member for member in self._members() if member.pid != self._wrapper], signal.SIGTERM)
            deadline = time.monotonic() + grace
            while any(map(_is_alive, self._known)) and time.monotonic() < deadline:
                await asyncio.sleep(0.02)
        killed, deadline = False, time.monotonic() + GRACE
        while (left := self._members()) and time.monotonic() < deadline:
            killed = True
            _send(left, signal.SIGKILL)
            await asyncio.sleep(0.02)
        return killed

    def _members(self) -> set[psutil.Process]:
        self._known = set(filter(_is_alive, self._known))
        parents, running = {member.pid for member in self._known}, set(psutil.pids())
        new = {}
        for pid in running - parents - self._seen - {os.getpid()}:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                new[process] = process.ppid()
                if os.getsid(pid) == self._session or (
                    self.mark and process.environ().get(MARK) == self.mark
                ):
                    self._known.add(process)
                    parents.add(pid)
        while children := {p for p, parent in new.items() if parent in parents} - self._known:
            self._known |= children
            parents = {child.pid for child in children}
        self._seen = running
        return set(filter(_is_alive, self._known))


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
