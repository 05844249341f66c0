"""All the sandboxes of one run, and the scratch folder that holds them."""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hookproof.sandbox.box import InitSandbox, SandboxGone, ended_early
from hookproof.sandbox.disk_space import Disk
from hookproof.sandbox.isolation import require_posix
from hookproof.sandbox.landlock import private_root
from hookproof.sandbox.levels import PORTABLE
from hookproof.sandbox.scratch import Scratch, remove_tree
from hookproof.sandbox.shared import SharedSandbox


class Sandboxes:
    def __init__(self, isolation: str) -> None:
        self.isolation, self.is_confined = isolation, isolation != PORTABLE
        self.is_cancelled = False
        self._boxes: dict[Path, InitSandbox] = {}
        self._last_looks: dict[Path, Callable[[], object]] = {}
        self._numbers, self._lock = itertools.count(1), threading.Lock()
        self._unconfined: SharedSandbox | None = None

    @contextmanager
    def ready(self) -> Iterator[None]:
        """No process and no file outlives the block."""
        self._scratch = Scratch()
        self.disk = Disk(self._scratch.path.parent)
        try:
            yield
        finally:
            for world in list(self._boxes):
                self._close(world)
            self.disk.close()
            self._scratch.remove()

    def cancel(self) -> None:
        """End every process, and start no more. Safe in any thread, and in a signal handler."""
        self.is_cancelled = True
        for box in list(self._boxes.values()):
            box.cancel()

    def folder(self) -> Path:
        """A new, empty folder that lasts to the end of the run."""
        self.disk.require_room()
        folder = self._scratch.path / str(next(self._numbers))
        folder.mkdir()
        return folder

    @contextmanager
    def open(self, readable: Iterable[Path]) -> Iterator[tuple[InitSandbox, Path]]:
        """A sandbox and its one writable folder. No process and no file outlives the block."""
        box = self._start(self.isolation, readable)
        try:
            with self.disk.needed():
                yield box, box.world
        except SandboxGone as gone:
            raise ended_early(str(gone)) from None
        finally:
            self._close(box.world)
            self._last_looks.pop(box.world, lambda: None)()
            remove_tree(box.world)
            remove_tree(private_root(box.world))

    def box_of(self, world: Path) -> InitSandbox:
        return self._boxes[world]

    def before_removal(self, world: Path, look: Callable[[], object]) -> None:
        """`look` is called once the processes of that sandbox have ended, while its files are still there."""
        self._last_looks[world] = look

    @property
    def unconfined(self) -> SharedSandbox:
        """For the reference's own programs, which must be reached from here."""
        with self._lock:
            if not self._unconfined:
                box = self._start(PORTABLE, ())
                self._unconfined = SharedSandbox(box, box.world)
            return self._unconfined

    def _start(self, isolation: str, readable: Iterable[Path]) -> InitSandbox:
        require_posix()
        if not self.is_cancelled:
            world = self.folder()
            self._boxes[world] = InitSandbox(isolation, world, readable)
        if self.is_cancelled:  # also if that came while it started
            raise ended_early("cancelled")
        return self._boxes[world]

    def _close(self, world: Path) -> None:
        if box := self._boxes.pop(world, None):
            box.close()
