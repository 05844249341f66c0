"""System calls that Python has no function for, and a look into the process that made one."""

import ctypes
import os

MACHINE = os.uname().machine
_PATH_MAX = 4096
_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long


def _numbers() -> dict[str, int]:
    with open(os.path.join(os.path.dirname(__file__), "syscalls.txt")) as table:
        heads, *rows = (line.split() for line in table if not line.startswith("#"))
    column = heads.index(MACHINE)
    return {row[0]: int(row[column]) for row in rows if row[column] != "-"}


NUMBERS = _numbers()
NAMES = {number: name for name, number in NUMBERS.items()}


def error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


def syscall(name: str, *arguments: int | bytes | None) -> int:
    given = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = _libc.syscall(ctypes.c_long(NUMBERS[name]), *given)
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")
    return result


def as_int(register: int) -> int:
    """The C `int` in a 64-bit argument. The kernel ignores the upper half, so a check must too."""
    return ctypes.c_int(register).value


def read_memory(pid: int, address: int, size: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, size, address % 2**63)
    finally:
        os.close(memory)


def read_path(pid: int, address: int) -> bytes:
    return read_memory(pid, address, _PATH_MAX).partition(b"\0")[0]
