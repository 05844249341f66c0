"""Which files in a sandbox a command read or changed. Access times tell, whatever its language."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from hookproof.model.sandbox import Sandbox

Marks = tuple[int, int, int]  # mode, size and time of writing; a folder has only the first

_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
# Coverage gives an unread script the first access time. The second says "read, but not just now".
_NEVER_READ, _READ_EARLIER = 10**9, 2 * 10**9
_BYTECODE = re.compile(r"/__pycache__/([^./]+)[^/]*$")


class TouchedFiles:
    """Use it only while no process runs in the sandbox, and close it. Paths are as a plugin sees them."""

    def __init__(self, box: Sandbox) -> None:
        self._world, self._folders = str(box.world), dict[str, int]()
        for folder in _TEMPORARY:
            with suppress(OSError):
                self._folders[folder] = box.open_folder(folder)
        self._mounts = {
            f"{folder}/{name}" for folder, number in self._folders.items() for name in os.listdir(number)
        }

    def close(self) -> None:
        for number in self._folders.values():
            os.close(number)

    def look(self) -> tuple[dict[str, Marks], set[str]]:
        """All that is there, and the files that were read since the last look."""
        there, read = dict[str, Marks](), set[str]()
        for path, info in self._entries():
            is_file = stat.S_ISREG(info.st_mode)
            if is_file and info.st_atime_ns not in (_NEVER_READ, _READ_EARLIER):
                read.add(_BYTECODE.sub(r"/\1.py", path))  # Python reads that in place of the source
                self.mark_read(path, info.st_mtime_ns)
            if "/__pycache__" not in path:
                is_folder = stat.S_ISDIR(info.st_mode)
                there[path] = (
                    (info.st_mode, 0, 0) if is_folder else (info.st_mode, info.st_size, info.st_mtime_ns)
                )
        return there, read

    def mark_read(self, path: str, written_ns: int) -> None:
        with suppress(OSError):
            os.utime(self._reached_at(path), ns=(_READ_EARLIER, written_ns), follow_symlinks=False)

    def text(self, path: str, mode: int) -> str:
        """Of a file, or where a link leads. This does not count as a read."""
        if stat.S_ISLNK(mode):
            return os.readlink(self._reached_at(path))
        if not stat.S_ISREG(mode):
            return ""
        with open(os.open(self._reached_at(path), os.O_NOFOLLOW | os.O_NOATIME), "rb") as file:
            return file.read().decode(errors="surrogateescape")

    def _reached_at(self, path: str) -> str:
        if not f"{path}/".startswith(f"{self._world}/"):
            for folder, number in self._folders.items():
                if f"{path}/".startswith(f"{folder}/"):
                    return f"/proc/self/fd/{number}{path.removeprefix(folder)}"
        return path

    def _entries(self) -> Iterator[tuple[str, os.stat_result]]:
        pending, left_out = [self._world, *self._folders], {*self._mounts, f"{self._world}/notes"}
        while pending:
            folder = pending.pop()
            for entry in os.scandir(self._reached_at(folder)):
                if (path := f"{folder}/{entry.name}") not in left_out:
                    yield path, (info := entry.stat(follow_symlinks=False))
                    if stat.S_ISDIR(info.st_mode) and entry.name != "node_modules":
                        pending.append(path)
