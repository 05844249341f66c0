"""A tool's process and all that it starts: what they use together, and how they are ended."""

import os
import resource
import signal
import sys
import time
from contextlib import suppress

import psutil


class Family:
    """The session of `leader`, which takes in its process group. A child that starts its own is followed."""

    def __init__(self, leader: int) -> None:
        self._leader, self._measured_at, self._runnable_seconds = leader, time.monotonic(), 0.0
        self._members: dict[int, psutil.Process] = {}
        self._strangers: set[int] = set()
        self.exit: int | None = None
        self.cpu_seconds, self.peak_bytes = 0.0, 0

    @property
    def starved_seconds(self) -> float:
        """About how long it was ready to run, and had no core."""
        return max(0, self._runnable_seconds - self.cpu_seconds)

    def measure(self) -> None:
        cpu, sizes, is_runnable = 0.0, [], False
        members = self._find(with_strays=True)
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
        pid, status, used = os.wait4(self._leader, options)
        if pid:
            self.exit = os.waitstatus_to_exitcode(status)
            self.cpu_seconds = max(self.cpu_seconds, used.ru_utime + used.ru_stime)
            # A child starts out with its parent's peak.
            if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1.05:
                self.peak_bytes = max(
                    self.peak_bytes, used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
                )

    def end(self) -> None:
        members = self._find(with_strays=self.exit is None)
        with suppress(OSError):
            os.killpg(self._leader, signal.SIGKILL)
        for member in members:
            with suppress(psutil.Error):
                member.kill()
        if self.exit is None:
            self.reap(0)

    def _find(self, *, with_strays: bool) -> list[psutil.Process]:
        pids = set(psutil.pids())
        self._strangers &= pids
        self._members = {pid: member for pid, member in self._members.items() if pid in pids}
        for pid in sorted(pids - self._strangers - self._members.keys()):
            with suppress(OSError, psutil.Error):
                is_ours = os.getsid(pid) == self._leader
                if is_ours or (with_strays and psutil.Process(pid).ppid() in self._members):
                    self._members[pid] = psutil.Process(pid)
                else:
                    self._strangers.add(pid)
        return list(self._members.values())


def _share_of_memory(member: psutil.Process) -> int:
    """A page that several processes share counts once."""
    with suppress(psutil.Error):
        with suppress(psutil.AccessDenied):
            memory = member.memory_full_info()
            return int(getattr(memory, "pss", memory.uss))
        return member.memory_info().rss
    return 0
