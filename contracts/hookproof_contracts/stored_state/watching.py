"""Ask the kernel what a run does with files, so that the answer is the same for every language."""

import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NamedTuple

from hookproof.model.errors import CouldNotTest

_IS_FOLDER = 0x40000000
_HEADER = struct.Struct("iIII")  # of an inotify event
_MOST_FOLDERS = 1000


class Act(IntEnum):
    """With the numbers of inotify(7)."""

    MODIFY = 0x2
    CLOSE_WRITER = 0x8
    CLOSE_READER = 0x10
    OPEN = 0x20
    MOVE_AWAY = 0x40
    MOVE_HERE = 0x80
    CREATE = 0x100
    DELETE = 0x200


class Access(NamedTuple):
    act: Act
    path: str  # a folder's ends in a slash


@contextmanager
def watching(folders: Iterable[str]) -> Iterator[list[Access]]:
    """The list is filled when the block ends. Nothing is seen inside a folder that is made meanwhile."""
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    if sys.platform != "linux" or (watcher := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        raise CouldNotTest("Watching a plugin's files needs Linux's inotify.")
    try:
        nearest = sorted(folders, key=lambda folder: (folder.count("/"), folder))[:_MOST_FOLDERS]
        watched = {libc.inotify_add_watch(watcher, os.fsencode(path), sum(Act)): path for path in nearest}
        accesses: list[Access] = []
        yield accesses
        with suppress(BlockingIOError):
            while True:
                accesses += _accesses(os.read(watcher, 65536), watched)
    finally:
        os.close(watcher)


def _accesses(data: bytes, watched: dict[int, str]) -> Iterator[Access]:
    offset = 0
    while offset < len(data):
        watch, mask, _, length = _HEADER.unpack_from(data, offset)
        offset += _HEADER.size + length
        name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
        is_folder = bool(mask & _IS_FOLDER)
        for act in Act:
            # hookproof itself lists every folder.
            if name and mask & act and not (is_folder and act in (Act.OPEN, Act.CLOSE_READER)):
                yield Access(act, watched[watch] + name + "/" * is_folder)
