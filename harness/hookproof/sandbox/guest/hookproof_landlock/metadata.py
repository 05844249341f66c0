"""Change a file's mode, times or length, in scratch folders only. Landlock does not judge these."""

import errno
import os
import stat

from .kernel import as_int, error, read_memory, read_path, syscall
from .paths import AT_FDCWD, Paths, path_of

CALLS = ("chmod", "fchmod", "fchmodat", "truncate", "utimensat")
_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = 0x100, 0x1000
_TWO_TIMESPECS = 32


def change(paths: Paths, pid: int, name: str, arguments: list[int]) -> None:
    if name in ("chmod", "truncate"):
        arguments = [AT_FDCWD, *arguments]
    elif name == "fchmod":
        arguments = [arguments[0], 0, *arguments[1:]]
    folder, address, value, flags = arguments[:4]
    path = read_path(pid, address) if address else b""
    if address and not path and not (name == "utimensat" and flags & _AT_EMPTY_PATH):
        raise error(errno.ENOENT)
    follow = not (name == "utimensat" and flags & _AT_SYMLINK_NOFOLLOW)
    with paths.opened(pid, as_int(folder), path, follow=follow) as node:
        if stat.S_ISCHR(os.stat(node).st_mode):
            return  # such as `touch /dev/null`
        paths.require_scratch(node)
        if name == "utimensat":
            times = read_memory(pid, value, _TWO_TIMESPECS).ljust(_TWO_TIMESPECS, b"\0") if value else None
            syscall("utimensat", node, b"", times, _AT_EMPTY_PATH)
        elif name == "truncate":
            os.truncate(path_of(node), value)
        else:
            os.chmod(path_of(node), value & 0o7777)
