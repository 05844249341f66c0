"""What makes a traced system call behave as in a namespace: other paths, other process ids, and EROFS."""

import errno
import os
import re
from contextlib import suppress
from typing import NamedTuple

from .kernel import as_int, read_path
from .paths import AT_FDCWD, SandboxPaths


def _by_name(table: dict[tuple[int, ...], str]) -> dict[str, tuple[int, ...]]:
    return {name: arguments for arguments, names in table.items() for name in names.split()}


_READ_PATHS = _by_name(
    {
        (0,): "access chdir execve getxattr lgetxattr listxattr llistxattr lstat open readlink stat statfs",
        (1,): "execveat faccessat faccessat2 inotify_add_watch newfstatat openat readlinkat statx",
    }
)
_WRITTEN_PATHS = _by_name(
    {
        (0,): "creat mkdir mknod rmdir unlink",
        (1,): "mkdirat mknodat unlinkat",
        (0, 1): "link rename symlink",
        (0, 2): "symlinkat",
        (1, 3): "linkat renameat renameat2",
    }
)
_PATHS = _READ_PATHS | _WRITTEN_PATHS
_PIDS = _by_name(
    {
        (0,): "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo prlimit64"
        " sched_setaffinity sched_setattr sched_setparam sched_setscheduler",
        (1,): "setpriority ioprio_set",
    }
)
CALLS = (*_PATHS, *_PIDS)
_ACCESS = ("access", "faccessat", "faccessat2")
# Those that write if one of these bits is in the argument after the path.
_WRITING_BITS = dict.fromkeys(_ACCESS, os.W_OK) | dict.fromkeys(("open", "openat"), os.O_ACCMODE | os.O_CREAT)
_NO_PROCESS = 2**31 - 1
_IN_PROC = re.compile(rb"/proc/(\d+)(/|$)")


class SystemCall(NamedTuple):
    thread: int
    name: str
    arguments: list[int]

    @property
    def writes(self) -> bool:
        if self.name in _WRITING_BITS:
            return bool(self.arguments[_PATHS[self.name][0] + 1] & _WRITING_BITS[self.name])
        return self.name in _WRITTEN_PATHS


class Rewrites:
    def __init__(self, init: int, threads: set[int], paths: SandboxPaths) -> None:
        self._init, self._threads, self._paths = init, threads, paths

    def new_arguments(self, call: SystemCall) -> dict[int, int] | dict[int, bytes]:
        return self._new_pid(call) if call.name in _PIDS else self._new_paths(call)

    def is_read_only(self, call: SystemCall, result: int) -> bool:
        """Whether the sandbox refused a write. EACCES would read as the plugin's own fault."""
        if not call.writes or result != (0 if call.name in _ACCESS else -errno.EACCES):
            return False
        at = _PATHS[call.name][-1]
        folder = as_int(call.arguments[at - 1]) if call.name.endswith(("at", "at2")) and at else AT_FDCWD
        with suppress(OSError):
            path = read_path(call.thread, call.arguments[at])
            for existing in (path, os.path.dirname(path.rstrip(b"/"))):
                with suppress(OSError), self._paths.opened(call.thread, folder, existing) as node:
                    return not self._paths.is_scratch(node)
        return False

    def _new_pid(self, call: SystemCall) -> dict[int, int]:
        """Processes outside do not exist, and the first one ignores signals."""
        [at] = _PIDS[call.name]
        pid = as_int(call.arguments[at])
        if call.name == "kill" and pid in (1, self._init, -self._init):
            return {0: self._init, 1: 0}
        is_inside = self._has_group(-pid) if pid < 0 else pid == 0 or self._has_process(pid)
        return {} if is_inside and pid != self._init else {at: _NO_PROCESS}

    def _has_process(self, pid: int) -> bool:
        with suppress(OSError):
            while pid > 1 and pid not in self._threads:  # one that is new, or not yet reaped
                with open(f"/proc/{pid}/stat", "rb") as stat:
                    pid = int(stat.read().rpartition(b")")[2].split()[1])
        return pid in self._threads

    def _has_group(self, group: int) -> bool:
        for thread in self._threads:
            with suppress(OSError):
                if os.getpgid(thread) == group:
                    return True
        return self._has_process(group)

    def _new_paths(self, call: SystemCall) -> dict[int, bytes]:
        changed = {}
        for at in _PATHS.get(call.name, ()):
            with suppress(OSError):  # a bad address, which the kernel will refuse
                path = read_path(call.thread, call.arguments[at])
                if (meant := self._meaning_of(path)) != path:
                    changed[at] = meant
        return changed

    def _meaning_of(self, path: bytes) -> bytes:
        # A hook that looks for its daemon must not find another scenario's.
        if (process := _IN_PROC.match(path)) and not self._has_process(int(process[1])):
            return b"/proc/%d" % _NO_PROCESS
        return self._paths.redirected(path)
