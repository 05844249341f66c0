"""What a path means inside the sandbox."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .kernel import error

AT_FDCWD = -100


def _prefixes(paths: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(os.fsencode(path) + b"/" for path in paths)


class Paths:
    """A path that is not `shown` as it is leads into `root`, which has a private /tmp and an empty home."""

    def __init__(self, root: str, shown: Iterable[str], scratch: Iterable[str]) -> None:
        self._root, self._shown, self._scratch = os.fsencode(root), _prefixes(shown), _prefixes(scratch)

    def redirected(self, path: bytes) -> bytes:
        """For convenience alone: a path that slips past this meets Landlock."""
        if not path.startswith(b"/") or (os.path.normpath(b"/" + path.lstrip(b"/")) + b"/").startswith(
            self._shown
        ):
            return path
        return self._root + path

    @contextmanager
    def opened(self, pid: int, folder: int, path: bytes, *, follow: bool = True) -> Iterator[int]:
        """The node that `path` names for that process. A descriptor cannot be swapped after a check."""
        if path.startswith(b"/proc/self/"):
            path = b"/proc/%d/" % pid + path.removeprefix(b"/proc/self/")
        elif not path.startswith(b"/"):
            start = b"/proc/%d/cwd" % pid if folder == AT_FDCWD else b"/proc/%d/fd/%d" % (pid, folder)
            path, follow = (start + b"/" + path, follow) if path else (start, True)
        node = os.open(self.redirected(path), os.O_PATH | (0 if follow else os.O_NOFOLLOW))
        try:
            yield node
        finally:
            os.close(node)

    def require_scratch(self, node: int, otherwise: int = errno.EROFS) -> None:
        if not (os.readlink(path_of(node)) + b"/").startswith(self._scratch):
            raise error(otherwise)


def path_of(node: int) -> bytes:
    return b"/proc/self/fd/%d" % node
