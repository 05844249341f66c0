"""What a path means inside the sandbox."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

AT_FDCWD = -100
_OWN = {b"/proc/self/": b"", b"/dev/fd/": b"fd/", b"/dev/stdout": b"fd/1", b"/dev/stderr": b"fd/2"}


def _prefixes(paths: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(os.fsencode(path) + b"/" for path in paths)


class SandboxPaths:
    """A path that is not `shown` as it is leads into `root`, which has a private /tmp and an empty home."""

    def __init__(self, root: str, shown: Iterable[str], scratch: Iterable[str]) -> None:
        self._root, self._shown, self._scratch = os.fsencode(root), _prefixes(shown), _prefixes(scratch)

    def redirected(self, path: bytes) -> bytes:
        """For convenience alone: a path that slips past this meets Landlock."""
        plain = os.path.normpath(b"/" + path.lstrip(b"/")) + b"/"
        return self._root + path if path.startswith(b"/") and not plain.startswith(self._shown) else path

    @contextmanager
    def opened(self, pid: int, folder: int, path: bytes, *, follow: bool = True) -> Iterator[int]:
        """The node that `path` names for that process. A descriptor cannot be swapped after a check."""
        for name, meaning in _OWN.items():
            if path.startswith(name):
                path = b"/proc/%d/" % pid + meaning + path.removeprefix(name)
        if not path.startswith(b"/"):
            start = b"/proc/%d/cwd" % pid if folder == AT_FDCWD else b"/proc/%d/fd/%d" % (pid, folder)
            path, follow = (start + b"/" + path, follow) if path else (start, True)
        node = os.open(self.redirected(path), os.O_PATH | (0 if follow else os.O_NOFOLLOW))
        try:
            yield node
        finally:
            os.close(node)

    def is_scratch(self, node: int) -> bool:
        """What has no path, such as a pipe, counts too."""
        real = os.readlink(path_of(node))
        return not real.startswith(b"/") or (real + b"/").startswith(self._scratch)


def path_of(node: int) -> bytes:
    return b"/proc/self/fd/%d" % node
