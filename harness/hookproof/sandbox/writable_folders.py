"""Where a plugin can leave files: the home folder and the temporary ones."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.files import Snapshot, snapshot


class WritableFolders:
    """A path is one that hookproof can open. For the sandbox's own /tmp, that goes through a descriptor."""

    def __init__(self, box: Sandbox, home: Path) -> None:
        self._own = [home, box.world / "tmp"]
        self._descriptor = box.open_folder("/tmp") if box.is_confined else None
        self._tmp = f"/proc/self/fd/{self._descriptor}"
        self._mounts = set(os.listdir(self._tmp)) if box.is_confined else set()
        self.roots = [*map(str, self._own), *[self._tmp] * box.is_confined]

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def as_seen_inside(self, path: str) -> str:
        return path.replace(self._tmp, "/tmp")

    def snapshot(self) -> Snapshot:
        state = {path: marks for folder in self._own for path, marks in snapshot(folder).items()}
        with suppress(OSError):
            for entry in list(os.scandir(self._tmp)) if self._descriptor is not None else ():
                if entry.name not in self._mounts and entry.is_dir(follow_symlinks=False):
                    state |= {f"{entry.path}/": (0, 0, 0), **snapshot(Path(entry.path))}
                elif entry.name not in self._mounts:
                    info = entry.stat(follow_symlinks=False)
                    state[entry.path] = (info.st_size, info.st_mtime_ns, info.st_mode)
        return state

    @contextmanager
    def holder_of(self, path: str) -> Iterator[tuple[int, str]]:
        """A descriptor of its folder, and its name. A plugin may have laid links, and none is followed."""
        root = next(root for root in self.roots if path.startswith(f"{root}/"))
        *folders, name = path[len(root) :].strip("/").split("/")
        with ExitStack() as opened:
            holder = os.dup(self._descriptor or 0) if root == self._tmp else _open_folder(root, None)
            opened.callback(os.close, holder)
            for folder in folders:
                holder = _open_folder(folder, holder)
                opened.callback(os.close, holder)
            yield holder, name


def _open_folder(name: str, holder: int | None) -> int:
    return os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=holder)
