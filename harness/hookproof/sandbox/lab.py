"""What one run of hookproof shares: a scratch folder, the workers, and the duty to clean up."""

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from hookproof.core.errors import Blocked, Disturbed, UsageError
from hookproof.sandbox.box import Sandbox, SandboxGone, ended_early
from hookproof.sandbox.disk import Disk
from hookproof.sandbox.isolation import choose_isolation, require_posix
from hookproof.sandbox.landlock import private_root
from hookproof.sandbox.levels import LANDLOCK, NAMESPACE, PORTABLE
from hookproof.sandbox.scratch import Scratch, remove_tree
from hookproof.sandbox.spares import MOST_SPARES, Spares
from hookproof.sandbox.stopping import catch_stops, release_stops, uninterrupted

if TYPE_CHECKING:
    from hookproof.sandbox.escort import Escort

SIMULATED = "simulated"
REAL = "real"
HOSTS = (SIMULATED, REAL)
MOST_REPLAYS = 5  # of work that the machine's load disturbed

Item = TypeVar("Item")
Output = TypeVar("Output")


class Lab:
    def __init__(
        self,
        isolation: str | None = None,
        jobs: int | None = None,
        progress: Callable[[str], None] | None = None,
        *,
        update_snapshots: bool = False,
        host: str = SIMULATED,
    ) -> None:
        if jobs is not None and jobs < 1:
            raise UsageError("jobs must be at least 1")
        if host not in HOSTS:
            raise UsageError(f"host must be {' or '.join(HOSTS)}, not {host!r}")
        if host == REAL and isolation in (LANDLOCK, PORTABLE):
            raise Blocked(
                "A real host runs only under namespace isolation.", f"leave out --isolation {isolation}"
            )
        self.isolation = choose_isolation(isolation or (NAMESPACE if host == REAL else None))
        self.is_confined = self.isolation != PORTABLE
        self.host = host
        self.real_hosts: dict[str, str] = {}  # by surface, the name and version of each that was opened
        self.jobs = jobs or min(os.cpu_count() or 1, 8)
        self.update_snapshots = update_snapshots
        self._progress = progress or (lambda _: None)
        self._targets = ThreadPoolExecutor(self.jobs)
        self._workers = ThreadPoolExecutor(self.jobs)
        self._waiters = ThreadPoolExecutor(self.jobs * 4 if self.jobs > 1 else 1)
        self._lock = threading.Lock()
        self._boxes: set[Sandbox] = set()
        self._spares = Spares()
        self._numbers = itertools.count(1)
        self._clean_ups = ExitStack()
        self._escort: Escort | None = None
        self._last_looks: dict[Path, Callable[[], object]] = {}
        self.is_closing = False

    def __enter__(self) -> Self:
        try:
            self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    @uninterrupted
    def _open(self) -> None:
        catch_stops()
        self.on_close(release_stops)
        scratch = Scratch()
        self.on_close(scratch.remove)
        self.on_close(lambda: [self._close(box) for box in list(self._boxes)])
        self._scratch = scratch.path
        self.disk = Disk(scratch.path.parent)
        self.on_close(self.disk.close)

    @uninterrupted
    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.is_closing = True
            for box in self._boxes:
                box.cancel()
        pools = (self._workers, self._waiters, self._targets)
        for wait in (False, True):
            for pool in pools:
                pool.shutdown(wait=wait, cancel_futures=True)
        self._clean_ups.close()

    def on_close(self, clean_up: Callable[[], object]) -> None:
        """The last one given is done first."""
        self._clean_ups.callback(clean_up)

    def box_of(self, world: Path) -> Sandbox:
        with self._lock:
            for box in (box for box in self._boxes if box.world == world):
                return box
        raise ended_early("cancelled")

    def before_removal(self, world: Path, look: Callable[[], object]) -> None:
        """`look` is called once the processes of that sandbox have ended, while its files are still there."""
        self._last_looks[world] = look

    def each_target(self, work: Callable[[Item], Output], items: Sequence[Item]) -> list[Output]:
        return list(uninterrupted(self._targets.map)(work, items))

    @uninterrupted
    def submit(self, label: str, work: Callable[[], Output], *, mostly_waits: bool = False) -> Future[Output]:
        """Run a scenario, and again if it is Disturbed. One that mostly waits takes up no core's worker."""

        def announced() -> Output:
            self._progress(label)
            return undisturbed(work)

        # The context says whose timelines these are.
        return (self._waiters if mostly_waits else self._workers).submit(copy_context().run, announced)

    def folder(self) -> Path:
        """A new, empty folder that lasts until the lab closes."""
        self.disk.require_room()
        folder = self._scratch / str(next(self._numbers))
        folder.mkdir()
        return folder

    @uninterrupted
    def start_spares(self, most: int = MOST_SPARES) -> None:
        """For a caller that has loading to do before its first scenario."""
        if self.jobs > 1 and os.name == "posix":
            # A sandbox ends with the thread that started it, and a pool's threads last.
            self._waiters.submit(self._spares.fill, self, self._start_sandbox, most)

    def _start_sandbox(self, readable: Iterable[Path]) -> tuple[Sandbox, Path]:
        with self._lock:
            return self._new_box(self.isolation, readable)

    @contextmanager
    def sandbox(self, readable: Iterable[Path]) -> Iterator[tuple[Sandbox, Path]]:
        """A sandbox and its one writable folder. No process and no file outlives the block."""
        require_posix()
        readable = list(readable)
        with self._lock:
            spare = self._spares.take(readable)
        box, world = spare or self._start_sandbox(readable)
        try:
            with self.disk.needed():
                yield box, world
        except SandboxGone as gone:
            raise ended_early(str(gone)) from None
        finally:
            self._close(box)
            self._last_looks.pop(world, lambda: None)()
            remove_tree(world)
            remove_tree(private_root(world))

    @property
    def escort(self) -> "Escort":
        """It confines nothing, so it is for the reference's own programs, which must be reached from here."""
        from hookproof.sandbox.escort import Escort

        require_posix()
        with self._lock:
            self._escort = self._escort or Escort(*self._new_box(PORTABLE, ()))
            return self._escort

    @uninterrupted
    def _new_box(self, isolation: str, readable: Iterable[Path]) -> tuple[Sandbox, Path]:
        if self.is_closing:
            raise ended_early("cancelled")
        world = self.folder()
        self._boxes.add(box := Sandbox(isolation, world, readable))
        return box, world

    @uninterrupted
    def _close(self, box: Sandbox) -> None:
        with self._lock:
            is_open = box in self._boxes
            self._boxes.discard(box)
        if is_open:
            box.close()


def undisturbed(work: Callable[[], Output]) -> Output:
    """`work` must start from nothing each time: with a new fake, if the fake remembers."""
    for _ in range(MOST_REPLAYS):
        with suppress(Disturbed):
            return work()
    try:
        return work()
    except Disturbed as disturbed:
        raise Blocked(str(disturbed), disturbed.hint) from None  # so that work which awaits this gives up too
