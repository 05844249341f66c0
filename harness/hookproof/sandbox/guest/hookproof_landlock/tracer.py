"""Follow every process with ptrace, and change its system calls as `rewrites` says."""

import ctypes
import errno
import os
import signal
import struct
from contextlib import suppress
from typing import NamedTuple

from .kernel import MACHINE, NAMES, as_int, syscall
from .rewrites import Rewrites, SystemCall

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


class _Pending(NamedTuple):
    call: SystemCall
    saved: dict[int, int]  # what the registers held


class Tracer:
    def __init__(self, init: int, threads: set[int], rewrites: Rewrites) -> None:
        """It keeps `threads` up to date. Every process that is traced ends when this one does."""
        syscall("ptrace", _SEIZE, init, 0, _OPTIONS)
        self._init, self._threads, self._rewrites = init, threads, rewrites
        self._pending: dict[int, _Pending] = {}
        self._registers = (ctypes.c_uint64 * 34)()
        self._vector = (ctypes.c_uint64 * 2)(ctypes.addressof(self._registers), 34 * 8)

    def follow(self) -> None:
        """Until the init process ends."""
        while self._init in self._threads:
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
            how = _UNTIL_RETURN if self._enter(thread) else _CONTINUE
        elif event == _EVENT_STOP and number != signal.SIGTRAP:
            how = _LISTEN  # stopped by a signal, until SIGCONT
        elif event == _EVENT_EXEC:
            self._forget_former_id(thread)
        elif number == _RETURNED:
            self._leave(thread)
        elif not event:
            passed_on = number
        syscall("ptrace", how, thread, 0, passed_on)

    def _forget_former_id(self, process: int) -> None:
        """A thread that calls `exec` takes its process's id, and its own is free for a stranger."""
        former = ctypes.c_ulong()
        syscall("ptrace", _GET_MESSAGE, process, 0, ctypes.addressof(former))
        self._threads -= {former.value} - {process}

    def _enter(self, thread: int) -> bool:
        """Whether there is more to do when the call returns."""
        registers = self._registers
        self._transfer(_GET_REGISTERS, thread)
        call = SystemCall(
            thread, NAMES.get(as_int(registers[_NUMBER]), ""), [registers[at] for at in _ARGUMENTS]
        )
        changed, free = {}, registers[_STACK] - _RED_ZONE
        for argument, value in self._rewrites.new_arguments(call).items():
            if isinstance(value, int):
                changed[_ARGUMENTS[argument]] = value
            else:
                with suppress(OSError):  # the stack is at its end, so the path stays and meets Landlock
                    changed[_ARGUMENTS[argument]] = free = _push(thread, free, value)
        self._pending[thread] = _Pending(call, {at: registers[at] for at in changed if at != _RESULT})
        self._set(thread, changed)
        return bool(changed) or call.writes

    def _leave(self, thread: int) -> None:
        """Compiled code counts on a system call to leave its arguments as they were."""
        call, saved = self._pending.pop(thread)
        self._transfer(_GET_REGISTERS, thread)
        if self._rewrites.is_read_only(call, as_int(self._registers[_RESULT])):
            saved[_RESULT] = -errno.EROFS
        self._set(thread, saved)

    def _set(self, thread: int, values: dict[int, int]) -> None:
        for at, value in values.items():
            self._registers[at] = value
        if values:
            self._transfer(_SET_REGISTERS, thread)

    def _transfer(self, request: int, thread: int) -> None:
        syscall("ptrace", request, thread, _GENERAL_REGISTERS, ctypes.addressof(self._vector))


def _push(thread: int, top: int, text: bytes) -> int:
    """Write a C string into the unused part of a thread's stack, and give its address."""
    padded = text + bytes(8 - len(text) % 8)
    start = (top - len(padded)) & ~7
    for number, (word,) in enumerate(struct.iter_unpack("q", padded)):
        syscall("ptrace", _POKE, thread, start + 8 * number, word)
    return start
