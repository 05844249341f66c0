"""Elapsed time: a clock that is ahead, for the programs that hooks usually ask."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress

from hookproof.fakes.world_extras import Folders
from hookproof.model.errors import CouldNotTest
from hookproof.sandbox.box import GUEST
from hookproof.sandbox.project import write_inside
from hookproof.scenarios.writable_files import WritableFiles

VARIABLE = "HOOKPROOF_ELAPSED"  # names the file that holds the seconds
PROGRAMS = ("date", "find")
_OTHER_CLOCKS = re.compile(r"%\([^)\n]*\)T|\bsystime\(|(?<![\w.-])(perl|ruby|deno|php|pwsh)\s+[-\"'$/\w]")


def shifted(real: str) -> list[str]:
    """The command that stands in for one of `PROGRAMS`."""
    return [os.path.realpath(sys.executable), "-I", "-S", "-B", str(GUEST / "shifted.py"), real]


def require_known_clocks(shell_code: Iterable[str]) -> None:
    for code in shell_code:
        if found := _OTHER_CLOCKS.search(code):
            raise CouldNotTest(
                f"`wait` cannot move the clock of `{found[1] or found[0]}`, which the plugin uses."
            )


class Clock:
    def __init__(self, folders: Folders, disk: WritableFiles) -> None:
        self._folders, self._disk, self._ahead = folders, disk, 0.0
        self._file = folders.world / "props/elapsed"
        self._file.write_text("0\n")
        self._stamped = disk.snapshot()
        self.environment = {VARIABLE: str(self._file), "BUN_OPTIONS": f"--preload={GUEST / 'clock.cjs'}"}

    def set(self, ahead: float) -> None:
        world = self._folders.world
        # The kernel stamps files with the true time, so those of the last step are brought to ours.
        for path, _ in self._disk.snapshot().items() - self._stamped.items() if self._ahead else ():
            with suppress(OSError):
                written = os.lstat(path).st_mtime + self._ahead
                os.utime(path, (written, written), follow_symlinks=False)
        self._ahead = ahead
        write_inside(world, self._file, f"{round(ahead)}\n")
        # jq reads this file before any filter.
        write_inside(
            world, self._folders.home / ".jq", f"def true_now: now; def now: true_now + {round(ahead)};\n"
        )
        self._stamped = self._disk.snapshot()
