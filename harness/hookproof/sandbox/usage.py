"""What some processes have had of the processor, and whether they want more."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress

from hookproof.model.sandbox import Usage

HAS_PROC = sys.platform == "linux" and os.path.exists(f"/proc/self/task/{os.getpid()}/children")
_RUNNABLE = (b"R", b"D", b"t")  # running, or waiting for the disk or for the `landlock` tracer


def usage_below(root: int, session: int | None = None) -> Usage:
    """Of the descendants of `root`, or of those that come from one `session`, as they number it."""
    if not HAS_PROC:
        return _without_proc(root)
    cpu_ticks, is_runnable = 0, False
    pending = [(child, session is None) for child in _children(root, [root])]
    while pending:
        pid, counts = pending.pop()
        with suppress(OSError, LookupError, ValueError):  # it has ended meanwhile
            counts = counts or _session_of(pid) == session
            fields = _stat(f"/proc/{pid}")
            threads = [pid] if fields[17] == b"1" else [*map(int, os.listdir(f"/proc/{pid}/task"))]
            pending += ((child, counts) for child in _children(pid, threads))
            if counts:
                cpu_ticks += sum(map(int, fields[11:15]))
                is_runnable = is_runnable or fields[0] in _RUNNABLE or _any_runs(pid, threads[1:])
    return Usage(cpu_ticks / os.sysconf("SC_CLK_TCK"), is_runnable)


def bytes_read_below(root: int) -> int:
    """A process's count includes the children that it has waited for."""
    total = 0
    for pid in (root, *_walk_below(root)) if HAS_PROC else ():
        with suppress(OSError, LookupError, ValueError):
            total += int(_read(f"/proc/{pid}/io").split()[1])
    return total


def descendants(root: int) -> list[int]:
    """Parents first. psutil would read every process on the machine for them."""
    if not HAS_PROC:
        import psutil

        return [process.pid for process in psutil.Process(root).children(recursive=True)]
    # A process whose parent ends during a walk is missed, so one walk is not believed.
    found = _walk_below(root)
    for _ in range(3):
        found, earlier = _walk_below(root), found
        if found == earlier:
            break
    return found


def _walk_below(root: int) -> list[int]:
    found = [root]
    for pid in found:
        with suppress(OSError):
            found += _children(pid, map(int, os.listdir(f"/proc/{pid}/task")))
    return found[1:]


def crowding() -> float:
    """How many threads want each core, and at least 1."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    wanting = 0.0
    with suppress(OSError, LookupError, ValueError):
        wanting = os.getloadavg()[0]
        # The average is a minute behind.
        wanting = max(wanting, int(_read("/proc/loadavg").split()[3].partition(b"/")[0]) - 1)
    return max(1, wanting / cores)


def _without_proc(root: int) -> Usage:
    """macOS calls a sleeping process running, so its word is not taken."""
    import psutil

    seconds = 0.0
    with suppress(psutil.Error):
        for process in psutil.Process(root).children(recursive=True):
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
    return Usage(seconds, None)


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 16384)
    finally:
        os.close(descriptor)


def _stat(folder: str) -> list[bytes]:
    """The fields after the program's name, which may hold anything."""
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _session_of(pid: int) -> int:
    return int(_read(f"/proc/{pid}/status").partition(b"\nNSsid:")[2].partition(b"\n")[0].split()[-1])


def _children(pid: int, threads: Iterable[int]) -> list[int]:
    found: list[int] = []
    for thread in threads:
        with suppress(OSError):
            found += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
    return found


def _any_runs(pid: int, threads: Iterable[int]) -> bool:
    return any(_stat(f"/proc/{pid}/task/{thread}")[0] in _RUNNABLE for thread in threads)
