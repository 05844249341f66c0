"""Follow every process with ptrace, and rewrite the paths and process ids in its system calls."""

import ctypes
import os
import re
import signal
import struct
from contextlib import suppress

from .kernel import MACHINE, NAMES, as_int, read_path, syscall
from .paths import Paths

_PATH_ARGUMENTS = {
    name: arguments
    for arguments, names in {
        (0,): "access chdir creat execve getxattr lgetxattr listxattr llistxattr lstat mkdir mknod open"
        " readlink rmdir stat statfs unlink",
        (1,): "execveat faccessat faccessat2 inotify_add_watch mkdirat mknodat newfstatat openat readlinkat"
        " statx unlinkat",
        (0, 1): "link rename symlink",
        (0, 2): "symlinkat",
        (1, 3): "linkat renameat renameat2",
    }.items()
    for name in names.split()
}
_PID_ARGUMENT = {
    **dict.fromkeys(("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"), 0),
    **dict.fromkeys(("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"), 0),
    **dict.fromkeys(("setpriority", "ioprio_set"), 1),
}
CALLS = (*_PATH_ARGUMENTS, *_PID_ARGUMENT)

# Among the general registers: the call's number, its first arguments, the stack pointer and the result.
_NUMBER, _ARGUMENTS, _STACK, _RESULT = {
    "x86_64": (15, (14, 13, 12, 7), 19, 10),
    "aarch64": (8, (0, 1, 2, 3), 31, 0),
}[MACHINE]
_POKE, _CONTINUE, _UNTIL_RETURN = 5, 7, 24
_GET_MESSAGE, _GET_REGISTERS, _SET_REGISTERS, _SEIZE, _LISTEN = 0x4201, 0x4204, 0x4205, 0x4206, 0x4208
# TRACESYSGOOD, TRACEFORK, TRACEVFORK, TRACECLONE, TRACEEXEC, TRACESECCOMP and EXITKILL.
_OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x80 | 0x100000
_EVENT_EXEC, _EVENT_SECCOMP, _EVENT_STOP, _RETURNED = 4, 7, 128, signal.SIGTRAP | 0x80
_THREADS_TOO, _GENERAL_REGISTERS, _RED_ZONE = 0x40000000, 1, 128
_NO_PROCESS = 2**31 - 1
_IN_PROC = re.compile(rb"/proc/(\d+)(/|$)")


class Tracer:
    def __init__(self, warden: int, paths: Paths) -> None:
        """Every process that is traced ends when this one does."""
        syscall("ptrace", _SEIZE, warden, 0, _OPTIONS)
        self._warden, self._paths, self._threads = warden, paths, {warden}
        self._rewritten: dict[int, dict[int, int]] = {}  # by thread, what its registers held
        self._registers = (ctypes.c_uint64 * 34)()
        self._vector = (ctypes.c_uint64 * 2)(ctypes.addressof(self._registers), 34 * 8)

    def follow(self) -> None:
        """Until the warden ends."""
        while self._warden in self._threads:
            thread, status = os.waitpid(-1, _THREADS_TOO)
            if os.WIFSTOPPED(status):
                self._threads.add(thread)
                with suppress(ProcessLookupError):  # killed meanwhile
                    self._resume(thread, os.WSTOPSIG(status), status >> 16)
            else:
                self._threads.discard(thread)

    def _resume(self, thread: int, number: int, event: int) -> None:
        how, passed_on = _CONTINUE, 0
        if event == _EVENT_SECCOMP:
            how = _UNTIL_RETURN if self._rewrite(thread) else _CONTINUE
        elif event == _EVENT_STOP and number != signal.SIGTRAP:
            how = _LISTEN  # stopped by a signal, until SIGCONT
        elif event == _EVENT_EXEC:
            self._forget_former_id(thread)
        elif number == _RETURNED:
            self._restore(thread)
        elif not event:
            passed_on = number
        syscall("ptrace", how, thread, 0, passed_on)

    def _forget_former_id(self, process: int) -> None:
        """A thread that calls `exec` takes its process's id, and its own is free for a stranger."""
        former = ctypes.c_ulong()
        syscall("ptrace", _GET_MESSAGE, process, 0, ctypes.addressof(former))
        self._threads -= {former.value} - {process}

    def _transfer(self, request: int, thread: int) -> None:
        syscall("ptrace", request, thread, _GENERAL_REGISTERS, ctypes.addressof(self._vector))

    def _rewrite(self, thread: int) -> bool:
        self._transfer(_GET_REGISTERS, thread)
        name = NAMES.get(as_int(self._registers[_NUMBER]), "")
        changed = self._new_pid(name) if name in _PID_ARGUMENT else self._new_paths(thread, name)
        if changed:
            self._rewritten[thread] = {at: self._registers[at] for at in changed if at != _RESULT}
            self._set(thread, changed)
        return bool(changed)

    def _restore(self, thread: int) -> None:
        """Compiled code counts on a system call to leave its arguments as they were."""
        self._transfer(_GET_REGISTERS, thread)
        self._set(thread, self._rewritten.pop(thread, {}))

    def _set(self, thread: int, values: dict[int, int]) -> None:
        for at, value in values.items():
            self._registers[at] = value
        self._transfer(_SET_REGISTERS, thread)

    def _new_pid(self, name: str) -> dict[int, int]:
        """As in a namespace: processes outside do not exist, and the first one ignores signals."""
        at = _ARGUMENTS[_PID_ARGUMENT[name]]
        pid = as_int(self._registers[at])
        if name == "kill" and pid in (1, self._warden, -self._warden):
            return {at: self._warden, _ARGUMENTS[1]: 0}
        is_inside = self._has_group(-pid) if pid < 0 else pid == 0 or self._has_process(pid)
        return {} if is_inside and pid != self._warden else {at: _NO_PROCESS}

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

    def _new_paths(self, thread: int, name: str) -> dict[int, int]:
        changed, free = {}, self._registers[_STACK] - _RED_ZONE
        for at in (_ARGUMENTS[argument] for argument in _PATH_ARGUMENTS.get(name, ())):
            with suppress(OSError):  # a bad address, which the kernel will refuse
                path = read_path(thread, self._registers[at])
                if (meant := self._meaning_of(path)) != path:
                    changed[at] = free = _push(thread, free, meant)
        return changed

    def _meaning_of(self, path: bytes) -> bytes:
        # A hook that looks for its daemon must not find another scenario's.
        if (process := _IN_PROC.match(path)) and not self._has_process(int(process[1])):
            return b"/proc/%d" % _NO_PROCESS
        return self._paths.redirected(path)


def _push(thread: int, top: int, text: bytes) -> int:
    """Write a C string into the unused part of a thread's stack, and give its address."""
    padded = text + bytes(8 - len(text) % 8)
    start = top - len(padded) & ~7
    for number, (word,) in enumerate(struct.iter_unpack("q", padded)):
        syscall("ptrace", _POKE, thread, start + 8 * number, word)
    return start
