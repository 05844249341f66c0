"""Stop a run between its read of a file and its write, in any language, with a lease from the kernel.

Opening a leased file waits until the lease is given up, and by then has chosen the file. So a copy can take
that file's name meanwhile. Whatever others then write goes to the copy, and the waiting run reads the old
text, just as if it had read it before they started.
"""

import fcntl
import os
import signal

from hookproof.model.errors import CouldNotTest
from hookproof_contracts.stored_state.files import StateFiles, Stored


class HeldFile:
    """Close it to let the run go on."""

    def __init__(self, files: StateFiles, path: str, stored: Stored, reads: int) -> None:
        """The run is stopped at the last of that many `reads`."""
        self._files, self._path, self._stored, self._reads_left = files, path, stored, reads
        self._lease: int | None = self._leased_copy()

    def has_caught_the_run(self) -> bool:
        """Ask often while it runs. True once, and from then on the file is free for others."""
        if self._lease is None or not self._reads_left:
            return False
        wanted = fcntl.fcntl(self._lease, fcntl.F_GETLEASE)  # what the opener asks us to fall back to
        if wanted == fcntl.F_UNLCK:
            self.close()  # it opens the file to write, so it has taken another path than before
        if wanted != fcntl.F_RDLCK:
            return False
        self._reads_left -= 1
        if not self._reads_left:
            self._files.put(self._path, self._stored)
            return True
        next_lease = self._leased_copy()
        self.close()
        self._lease = next_lease
        return False

    def close(self) -> None:
        if self._lease is not None:
            fcntl.fcntl(self._lease, fcntl.F_SETLEASE, fcntl.F_UNLCK)  # a fork may hold the descriptor too
            os.close(self._lease)
            self._lease = None

    def _leased_copy(self) -> int:
        self._files.put(self._path, self._stored)
        lease = None
        try:
            with self._files.holder_of(self._path) as (holder, name):
                lease = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=holder)
            fcntl.fcntl(lease, fcntl.F_SETSIG, signal.SIGURG)  # ignored, where SIGIO would end hookproof
            fcntl.fcntl(lease, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        except OSError as error:
            if lease is not None:
                os.close(lease)
            raise CouldNotTest(f"This file system grants no lease: {error.strerror}.") from None
        return lease
