"""The seccomp filter: which system calls are refused, brokered or traced. The rest are Landlock's."""

import ctypes
import errno
import os
import socket
import struct

from . import broker, tracer
from .kernel import MACHINE, NUMBERS, syscall

_ALLOW, _TRACE, _NOTIFY, _ERRNO = 0x7FFF0000, 0x7FF00000, 0x7FC00000, 0x00050000
_ABSENT, _FORBIDDEN = _ERRNO | errno.ENOSYS, _ERRNO | errno.EPERM
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ARCHITECTURE = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}[MACHINE]
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32
# Programs cope without the calls from here on, such as io_uring, so one that is not named is absent.
_FIRST_RECENT_CALL = 424
_ALL_BITS, _AT_EMPTY_PATH = 0xFFFFFFFF, 0x1000
_F_SETOWN, _F_SETOWN_EX = 8, 15
_SET_OWNER_IOCTLS = (0x8901, 0x8902)
# File systems' own requests, such as chattr's, change a file that is only open for reading.
_IOCTL_TYPE, _TERMINAL_IOCTLS, _SOCKET_IOCTLS = 0xFF00, 0x5400, 0x8900

_ACTIONS = {
    _ALLOW: "clone3 close_range epoll_pwait2 futex_waitv pidfd_open"
    " landlock_add_rule landlock_create_ruleset landlock_restrict_self",
    _FORBIDDEN: "ptrace process_vm_readv process_vm_writev bpf perf_event_open fanotify_init syslog"
    " socketpair setpriority ioprio_set",
    # The user's key rings and System V objects have no path for Landlock to judge.
    _ABSENT: "add_key request_key keyctl mq_open mq_unlink msgctl msgget msgrcv msgsnd"
    " semctl semget semop semtimedop shmat shmctl shmget utime utimes futimesat",
    _ERRNO | errno.EOPNOTSUPP: "setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr",
    _ERRNO | errno.ENOTTY: "ioctl",
    _ERRNO | 0: "chown lchown fchown fchownat",  # there is only one user to give a file to
}

Case = tuple[int, int, int, int]  # if this argument, under this mask, has this value: this action


def _with_flag(argument: int, flag: int, action: int) -> list[Case]:
    return [(argument, flag, flag, action)]


def _truncating_reads(argument: int) -> list[Case]:
    """Before its third version, Landlock lets a file be emptied by an open that cannot write."""
    mask = os.O_ACCMODE | os.O_TRUNC
    return [(argument, mask, mode | os.O_TRUNC, _FORBIDDEN) for mode in (os.O_RDONLY, os.O_ACCMODE)]


_CASES: dict[str, list[Case]] = {
    "open": _truncating_reads(1),
    "openat": _truncating_reads(2),
    "newfstatat": _with_flag(3, _AT_EMPTY_PATH, _ALLOW),
    "prlimit64": [(0, _ALL_BITS, 0, _ALLOW)],
    # Of one process, and not of a group or a user.
    "setpriority": [(0, _ALL_BITS, 0, _TRACE)],
    "ioprio_set": [(0, _ALL_BITS, 1, _TRACE)],
    # A pair of datagram sockets could send to any path.
    "socketpair": [(1, 0xF, kind, _ALLOW) for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET)],
    # TCP Fast Open connects with no call of `connect`.
    "sendto": _with_flag(3, socket.MSG_FASTOPEN, _FORBIDDEN),
    "sendmsg": _with_flag(2, socket.MSG_FASTOPEN, _FORBIDDEN),
    "sendmmsg": _with_flag(3, socket.MSG_FASTOPEN, _FORBIDDEN),
    # The owner of a descriptor is sent signals.
    "fcntl": [(1, _ALL_BITS, command, _FORBIDDEN) for command in (_F_SETOWN, _F_SETOWN_EX)],
    "ioctl": [
        *((1, _ALL_BITS, request, _FORBIDDEN) for request in _SET_OWNER_IOCTLS),
        *((1, _IOCTL_TYPE, kind, _ALLOW) for kind in (_TERMINAL_IOCTLS, _SOCKET_IOCTLS)),
    ],
}


def _instruction(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def _decision(name: str, otherwise: int) -> list[bytes]:
    steps = []
    for argument, mask, value, action in _CASES.get(name, ()):
        steps += (
            _instruction(_LOAD, _ARGUMENTS_AT + 8 * argument),
            _instruction(_AND, mask),
            _instruction(_IF_EQUAL, value, if_false=1),
            _instruction(_RETURN, action),
        )
    steps.append(_instruction(_RETURN, otherwise))
    return [_instruction(_IF_EQUAL, NUMBERS[name], if_false=len(steps)), *steps]


def _program() -> list[bytes]:
    actions = {
        **dict.fromkeys(_CASES, _ALLOW),
        **dict.fromkeys(tracer.CALLS, _TRACE),
        **dict.fromkeys(broker.CALLS, _NOTIFY),
        **{name: action for action, names in _ACTIONS.items() for name in names.split()},
    }
    return [
        _instruction(_LOAD, _ARCHITECTURE_AT),
        _instruction(_IF_EQUAL, _ARCHITECTURE, if_true=1),
        _instruction(_RETURN, _ABSENT),
        _instruction(_LOAD, _NUMBER_AT),
        *(step for name, action in actions.items() if name in NUMBERS for step in _decision(name, action)),
        _instruction(_IF_AT_LEAST, _FIRST_RECENT_CALL, if_false=1),
        _instruction(_RETURN, _ABSENT),
        _instruction(_RETURN, _ALLOW),
    ]


def install() -> int:
    """On this thread and all that it starts. Gives the descriptor on which brokered calls arrive."""
    program = _program()
    code = ctypes.create_string_buffer(b"".join(program))
    header = struct.pack("HP", len(program), ctypes.addressof(code))
    return syscall("seccomp", _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, header)
