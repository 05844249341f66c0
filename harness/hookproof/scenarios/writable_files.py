"""The files that a plugin can write: those in its world, and if it is confined those in its own /tmp."""

import os
from pathlib import Path

from hookproof.engine.lab import Lab
from hookproof.sandbox.files import Snapshot, snapshot


class WritableFiles:
    def __init__(self, world: Path, lab: Lab) -> None:
        self.world = world
        self.tmp: Path | None = None  # a way into the sandbox's /tmp
        if lab.sandboxes.is_confined:
            self.tmp = Path(f"/proc/self/fd/{lab.sandboxes.box_of(world).open_folder('/tmp')}")
            self._mounts = set(os.listdir(self.tmp))

    def snapshot(self) -> Snapshot:
        state = snapshot(self.world)
        for entry in list(os.scandir(self.tmp)) if self.tmp else ():
            if entry.name not in self._mounts and entry.is_dir(follow_symlinks=False):
                state |= {f"{entry.path}/": (0, 0, 0), **snapshot(Path(entry.path))}
            elif entry.name not in self._mounts:
                info = entry.stat(follow_symlinks=False)
                state[entry.path] = (info.st_size, info.st_mtime_ns, info.st_mode)
        return state

    def as_if_in_tmpdir(self, path: str) -> str:
        """An author need not know whether the plugin heeds TMPDIR."""
        return (
            f"{self.world}/tmp{path.removeprefix(str(self.tmp))}"
            if self.tmp and path.startswith(f"{self.tmp}/")
            else path
        )

    def close(self) -> None:
        if self.tmp:
            os.close(int(self.tmp.name))
