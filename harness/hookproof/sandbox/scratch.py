"""A run's scratch folder, which is removed however the run ends."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from hookproof.model.errors import Blocked
from hookproof.sandbox.disk_space import disk_full, free_in

# Its input ends only if hookproof dies. The sandboxes are dying then too, and may still write.
_SWEEP = 'read -r _; rm -rf -- "$1" || { sleep 1; chmod -R u+rwx "$1"; rm -rf -- "$1"; }'


class Scratch:
    def __init__(self) -> None:
        self.path = _new_folder()
        self._sweeper: subprocess.Popen[bytes] | None = None
        with suppress(OSError):  # with no /bin/sh, the contracts that run nothing still work
            self._sweeper = subprocess.Popen(
                ["/bin/sh", "-c", _SWEEP, "hookproof-sweeper", self.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={"PATH": os.defpath},
                start_new_session=True,
            )

    def remove(self) -> None:
        remove_tree(self.path)
        if self._sweeper:
            self._sweeper.kill()
            self._sweeper.communicate()


def _new_folder() -> Path:
    # Python passes over a folder that is full, and would end up in the user's current one.
    if 0 in free_in(asked := Path(os.environ.get("TMPDIR") or "/tmp")):
        raise disk_full(asked)
    try:
        return Path(tempfile.mkdtemp(prefix="hookproof-")).resolve()
    except OSError as error:
        raise Blocked(
            f"No scratch folder can be made in {asked}: {error.strerror}.",
            "set TMPDIR to a folder with free space that you may write in",
        ) from None


def remove_tree(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    if not root.exists():
        return
    # A hook may have left folders that their owner cannot enter or change.
    for folder, children, _ in os.walk(root):
        for child in (Path(folder, name) for name in ("", *children)):
            with suppress(OSError):
                if not child.is_symlink():
                    child.chmod(0o700)
    shutil.rmtree(root, ignore_errors=True)
