"""The `landlock` level: what stands in for mounts. `guest/hookproof_landlock` enforces it."""

import marshal
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hookproof.sandbox.view import view_of

NEWEST_ABI: int | None = None  # tests lower it, to stand for an older kernel
_DEV = Path("/dev")
_DEVICES = [_DEV / name for name in ("null", "zero", "full", "random", "urandom", "tty")]
_STREAMS = [_DEV / name for name in ("fd", "stdin", "stdout", "stderr")]


def private_root(world: Path) -> Path:
    """Holds the sandbox's own /tmp, and links to whatever it may read."""
    return world.with_name(f"{world.name}-root")


def write_plan(world: Path, readable: Iterable[Path]) -> Path:
    """Landlock can only grant, so a folder is hidden by granting all that lies around it."""
    view, root = view_of(readable), private_root(world)
    private = sorted({*view.hidden, _DEV / "shm"})
    parts = [path for path in view.shown if os.path.exists(path)]
    around, links = _around({*private, _DEV, world.parent})
    granted = [*around, *parts]
    # A program that resolves a link by itself must find where it leads.
    shown = sorted({*granted, *(path.resolve() for path in parts), *_DEVICES, *_STREAMS, world, root})
    for folder in private:
        _inside(root, folder).mkdir(parents=True, exist_ok=True)
    for link in links:
        if any(map(Path(os.path.realpath(link)).is_relative_to, around)):
            shown.append(link)
        else:
            _link(root, link, _inside(root, Path(os.path.realpath(link))))
    for path in shown:
        if not any(other in path.parents for other in (*parts, *around)):
            _link(root, path, path)
    writable = [world, *_DEVICES, *(_inside(root, folder) for folder in private)]
    plan = {
        "root": str(root),
        "shown": [*map(str, shown)],
        "readable": [*map(str, [*granted, root])],
        "writable": [*map(str, writable)],
        "newest_abi": NEWEST_ABI,
    }
    (file := root / ".plan").write_bytes(marshal.dumps(plan))
    return file


def _around(hidden: set[Path]) -> tuple[list[Path], list[Path]]:
    """What lies beside the way to each of these. Links are given apart, since a grant would follow them."""
    on_the_way = {parent for folder in hidden for parent in folder.parents}
    found: tuple[list[Path], list[Path]] = [], []
    for folder in on_the_way:
        if not any(map(folder.is_relative_to, hidden)):
            with suppress(OSError):
                for path in set(folder.iterdir()) - on_the_way - hidden:
                    found[path.is_symlink()].append(path)
    return found


def _inside(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def _link(root: Path, path: Path, target: Path) -> None:
    link = _inside(root, path)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
