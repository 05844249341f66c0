"""Change a file's mode, owner, times or length, in scratch folders only. Landlock does not judge these."""

import errno
import os
import stat

from .kernel import as_int, error, read_memory, read_path, syscall
from .paths import AT_FDCWD, SandboxPaths, path_of

_BY_PATH, _BY_DESCRIPTOR = ("chmod", "chown", "lchown", "truncate"), ("fchmod", "fchown")
_FLAGS_AT = {"utimensat": 3, "fchownat": 4}
CALLS = (*_BY_PATH, *_BY_DESCRIPTOR, *_FLAGS_AT, "fchmodat")
_AT_SYMLINK_NOFOLLOW, _AT_EMPTY_PATH = 0x100, 0x1000
_TWO_TIMESPECS = 32


def change(paths: SandboxPaths, pid: int, name: str, arguments: list[int]) -> None:
    if name in _BY_PATH:
        arguments = [AT_FDCWD, *arguments]
    elif name in _BY_DESCRIPTOR:
        arguments = [arguments[0], 0, *arguments[1:]]
    folder, address, value = arguments[:3]
    flags = arguments[_FLAGS_AT[name]] if name in _FLAGS_AT else 0
    path = read_path(pid, address) if address else b""
    if address and not path and not flags & _AT_EMPTY_PATH:
        raise error(errno.ENOENT)
    follow = name != "lchown" and not flags & _AT_SYMLINK_NOFOLLOW
    with paths.opened(pid, as_int(folder), path, follow=follow) as node:
        if stat.S_ISCHR(os.stat(node).st_mode):
            return  # such as `touch /dev/null`
        if not paths.is_scratch(node):
            raise error(errno.EROFS)
        if name == "utimensat":
            times = read_memory(pid, value, _TWO_TIMESPECS).ljust(_TWO_TIMESPECS, b"\0") if value else None
            syscall("utimensat", node, b"", times, _AT_EMPTY_PATH)
        elif name == "truncate":
            os.truncate(path_of(node), value)
        elif "chown" in name:
            syscall("fchownat", node, b"", as_int(value), as_int(arguments[3]), _AT_EMPTY_PATH)
        else:
            os.chmod(path_of(node), value & 0o7777)
