"""Notice a full disk, so that a write that fails there is never held against the plugin."""

import errno
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from hookproof.model.errors import Blocked

# A hook may remove its file as soon as a write has failed. So the disk counts as full a little early, which
# leaves the time to see it: at a quarter of what was free at the start, within these bounds.
_RESERVED_BYTES = (4 * 1024**2, 64 * 1024**2)
_RESERVED_FILES = (256, 4096)
_FASTEST_WRITER = (4e9, 5e5)  # bytes and new files a second
_PAUSES = (0.001, 0.25)  # seconds between two looks


def disk_full(folder: object) -> Blocked:
    return Blocked(
        f"The disk that holds {folder} is full, or has too little space or too few inodes left.",
        "free some space there, or set TMPDIR to a folder on another disk",
    )


def met_a_full_disk(error: BaseException | None) -> bool:
    """Also where it was raised in place of that error."""
    while error and getattr(error, "errno", None) not in (errno.ENOSPC, errno.EDQUOT):
        error = error.__cause__ or error.__context__
    return error is not None


def free_in(folder: Path) -> tuple[float, float]:
    """Bytes and files. Some file systems count neither, and Windows cannot say."""
    with suppress(OSError, AttributeError):
        disk = os.statvfs(folder)
        return disk.f_bavail * disk.f_frsize if disk.f_blocks else inf, disk.f_favail if disk.f_files else inf
    return inf, inf


class Disk:
    """The one that holds a scratch folder. It is looked at more often as it fills."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        bounds = zip(free_in(folder), (_RESERVED_BYTES, _RESERVED_FILES), strict=True)
        self._reserves = [min(max(free / 4, least), most) for free, (least, most) in bounds]
        self._times_filled, self._was_full = 0, True
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._look()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def full(self) -> Blocked:
        return disk_full(self._folder)

    def times_filled(self) -> int:
        """What was found while this number grew may be the disk's doing."""
        self._look()
        return self._times_filled

    def require_room(self) -> None:
        if self._look() <= 0:
            raise self.full

    @contextmanager
    def needed(self) -> Iterator[None]:
        """Raises Blocked, however the block ends, unless there was room throughout."""
        before = self.times_filled()
        self.require_room()
        try:
            yield
        except Exception as error:
            if not met_a_full_disk(error) and self.times_filled() == before:
                raise
            raise self.full from None
        if self.times_filled() != before:
            raise self.full

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()

    def _look(self) -> float:
        """The seconds that the fastest writer would take to fill it."""
        with self._lock:
            kinds = zip(free_in(self._folder), self._reserves, _FASTEST_WRITER, strict=True)
            left = min((free - reserve) / speed for free, reserve, speed in kinds)
            self._times_filled += left <= 0 and not self._was_full
            self._was_full = left <= 0
            return left

    def _watch(self) -> None:
        while not self._closed.wait(min(max(self._look(), _PAUSES[0]), _PAUSES[1])):
            pass
