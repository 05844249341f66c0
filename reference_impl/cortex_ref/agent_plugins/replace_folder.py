"""Put a folder in the place of another, so that the place is never empty."""

import ctypes
import errno
import os
from pathlib import Path

_CURRENT_FOLDER = -100  # AT_FDCWD
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, and RENAME_SWAP on macOS


def replace_folder(place: Path, new: Path, archive: Path) -> None:
    """`new` ends up at `place`, and what was there at `archive`. At every moment both exist, whole."""
    # By way of the archive, so that the old copy never lies where drafts are cleared away.
    new.rename(archive)
    try:
        if _exchange(archive, place):
            return
    except OSError:
        archive.rename(new)
        raise
    archive.rename(new)
    place.rename(archive)
    try:
        new.rename(place)
    except BaseException:
        archive.rename(place)
        raise


def _exchange(one: Path, other: Path) -> bool:
    """False where the system or the file system cannot."""
    library, first, second = ctypes.CDLL(None, use_errno=True), os.fsencode(one), os.fsencode(other)
    if hasattr(library, "renameat2"):
        failed = library.renameat2(_CURRENT_FOLDER, first, _CURRENT_FOLDER, second, _EXCHANGE)
    elif hasattr(library, "renamex_np"):
        failed = library.renamex_np(first, second, _EXCHANGE)
    else:
        return False
    if failed and (code := ctypes.get_errno()) not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        raise OSError(code, os.strerror(code), str(other))
    return not failed
