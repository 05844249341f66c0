"""Prove that `landlock` confines on this machine, before any plugin is trusted to it."""

import os
import socket
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from hookproof.model.errors import Blocked
from hookproof.sandbox.box import GUEST, PYTHON, InitSandbox, SandboxGone
from hookproof.sandbox.disk_space import disk_full, met_a_full_disk
from hookproof.sandbox.levels import LANDLOCK
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import own_runtime

_TIME_LIMIT = 30
_MACHINES = ("x86_64", "aarch64")


@cache
def landlock_obstacle() -> Blocked | None:
    """Why `landlock` cannot work here, if it cannot."""
    hint = "use Linux 5.19 or later, with Landlock enabled and ptrace allowed"
    if sys.platform != "linux" or os.uname().machine not in _MACHINES:
        return Blocked(f"landlock isolation needs Linux on {' or '.join(_MACHINES)}", hint)
    try:
        with tempfile.TemporaryDirectory(prefix="hookproof-") as folder:
            said = _run_canary(Path(folder).resolve())
    except SandboxGone as gone:
        said = str(gone).rpartition("\n")[2]
    except OSError as error:
        if met_a_full_disk(error):
            raise disk_full(tempfile.gettempdir()) from None
        said = f"its canary could not be set up ({error.strerror})"
    return None if said == "confined" else Blocked(f"Landlock does not confine here: {said}", hint)


def _run_canary(folder: Path) -> str:
    (world := folder / "world").mkdir()
    (folder / "secret").touch()
    with (
        socket.create_server(("127.0.0.1", 0)) as port,
        socket.socket(socket.AF_UNIX) as named,
        closing(InitSandbox(LANDLOCK, world, own_runtime())) as box,
    ):
        opened = os.open(folder, os.O_PATH)  # by way of which the socket's path is short enough
        named.bind(f"/proc/self/fd/{opened}/socket")
        named.listen()
        os.close(opened)
        aims = map(str, (folder, port.getsockname()[1], os.getpid()))
        argv = [*PYTHON, str(GUEST / "hookproof_landlock/canary.py"), *aims]
        [done] = run_together(box, [Command(argv, box.python_env, world, b"", lambda _: _TIME_LIMIT)])
    return done.stdout.strip() or done.stderr.strip().rpartition("\n")[2] or "the canary gave no answer"
