"""Whether anything read a file, by its access time. That holds where no tracer does, as under `sh`."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path

_LONG_AGO = 10**9  # nanoseconds; even `relatime` renews an access time so old
_keeps_times: dict[int, bool] = {}  # by device


def mark_unread(path: Path) -> None:
    with suppress(OSError):
        os.utime(path, ns=(_LONG_AGO, path.stat().st_mtime_ns))


def was_read(path: Path, scratch: Path) -> bool | None:
    """Since `mark_unread`. None where the file system does not say."""
    with suppress(OSError):
        status = path.stat()
        if status.st_dev not in _keeps_times:
            _keeps_times[status.st_dev] = _notes_reads(scratch)
        if _keeps_times[status.st_dev]:
            return status.st_atime_ns != _LONG_AGO
    return None


def _notes_reads(folder: Path) -> bool:
    with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"probe")
        mark_unread(path := Path(file.name))
        path.read_bytes()
        return path.stat().st_atime_ns != _LONG_AGO
