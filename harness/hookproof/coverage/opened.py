"""Whether anything read a file, by its access time. That holds where no tracer does, as under `sh`."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

_LONG_AGO = 10**9  # nanoseconds; even `relatime` renews an access time so old


def mark_unread(path: Path) -> None:
    with suppress(OSError):
        os.utime(path, ns=(_LONG_AGO, path.stat().st_mtime_ns))


def was_read(path: Path) -> bool | None:
    """Since `mark_unread`. None where the file system does not say."""
    with suppress(OSError):
        status = path.stat()
        if status.st_dev == _device_that_notes_reads():
            return status.st_atime_ns != _LONG_AGO
    return None


@cache
def _device_that_notes_reads() -> int | None:
    """That of the scratch folders, unless it is mounted with `noatime`."""
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(b"probe")
        mark_unread(path := Path(file.name))
        path.read_bytes()
        status = path.stat()
        return status.st_dev if status.st_atime_ns != _LONG_AGO else None
