"""What a confined plugin sees of this machine's files, at either level of confinement."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_TEMPORARY = ("/tmp", "/var/tmp", "/run", "/dev/shm")
_MANAGED = ("/etc/claude-code", "/etc/opencode")  # settings that an administrator gives the real hosts


class View(NamedTuple):
    """All else is read-only."""

    hidden: tuple[Path, ...]  # each is empty and writable, and the sandbox's own
    shown: tuple[Path, ...]  # the parts of those that stay readable, such as a runtime


def view_of(readable: Iterable[Path]) -> View:
    return _view(frozenset(readable), os.path.expanduser("~"))


@lru_cache(maxsize=32)
def _view(readable: frozenset[Path], home: str) -> View:
    import pwd

    homes = [home, *(user.pw_dir for user in pwd.getpwall() if user.pw_uid == os.getuid())]
    private = {Path(folder).resolve() for folder in (*_TEMPORARY, *_MANAGED, *homes)}
    hidden = sorted(folder for folder in private if folder.is_dir() and folder != Path("/"))
    shown: list[Path] = []
    for path in sorted(readable):
        is_inside = any(folder in path.parents for folder in hidden)
        uncovers = any(folder.is_relative_to(os.path.realpath(path)) for folder in hidden)
        if is_inside and not uncovers and not any(map(path.is_relative_to, shown)):
            shown.append(path)
    return View(tuple(hidden), tuple(shown))
