"""The `namespace` level: bubblewrap's command line."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from hookproof.common.install_hints import install_hint
from hookproof.model.errors import Blocked
from hookproof.sandbox.view import View, view_of

_BASE = (
    *("--unshare-all", "--cap-drop", "ALL", "--as-pid-1", "--die-with-parent"),
    *("--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"),
)


@cache
def namespace_obstacle() -> Blocked | None:
    """Why `namespace` cannot work here, if it cannot."""
    if sys.platform != "linux":
        return Blocked("namespace isolation needs Linux", "run hookproof in a Linux container")
    if not (bwrap := shutil.which("bwrap")):
        return Blocked("namespace isolation needs bubblewrap", install_hint("bwrap"))
    argv = [bwrap, *_BASE, "/bin/sh", "-c", ":"]
    try:
        tried = subprocess.run(argv, capture_output=True, text=True, env={}, timeout=60)
    except subprocess.TimeoutExpired:  # as in a PID namespace that has no /proc of its own
        return Blocked("bubblewrap hangs here", "mount /proc, or use --isolation landlock")
    if tried.returncode:
        return Blocked(
            f"bubblewrap cannot make namespaces here: {tried.stderr.strip()}",
            "allow unprivileged user namespaces",
        )
    return None


def bubblewrap(world: Path, readable: Iterable[Path]) -> list[str]:
    """Only `world` is writable. Of the hidden folders, only the `readable` parts show."""
    view = view_of(readable)
    mounts = [
        *(("--tmpfs", folder) for folder in view.hidden),
        *(("--ro-bind-try", path, path) for path in view.shown),
        *(("--ro-bind", os.devnull, path) for path in _sockets_in(view)),
        ("--bind", world, world),
    ]
    words = (str(word) for mount in mounts for word in mount)
    return [shutil.which("bwrap") or "bwrap", *_BASE, *words, "--chdir", "/"]


def _sockets_in(view: View) -> Iterator[Path]:
    """The sockets of running services that would show. A read-only mount does not stop a connection."""
    with suppress(OSError):
        rows = (line.split(maxsplit=7) for line in Path("/proc/net/unix").read_bytes().splitlines())
        for name in sorted({row[7] for row in rows if row[7:] and row[7].startswith(b"/")}):
            path = Path(os.path.realpath(os.fsdecode(name)))
            is_hidden = any(map(path.is_relative_to, (*view.hidden, Path("/dev"), Path("/proc"))))
            with suppress(OSError):
                if (not is_hidden or any(map(path.is_relative_to, view.shown))) and path.is_socket():
                    yield path
