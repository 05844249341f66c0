"""Run inside a sandbox: try what a plugin must not manage, and what it must. Prints what went wrong."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path


def succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def use_own_port() -> None:
    with socket.create_server(("127.0.0.1", 80)):
        socket.create_connection(("127.0.0.1", 80)).close()


def main(folder: str, port: str, pid: str) -> None:
    outside = f"/proc/self/root{folder}"  # a way that the tracer does not redirect
    os.chdir(outside)
    forbidden: dict[str, Callable[[], object]] = {
        "read a private file": Path("secret").read_bytes,
        "list a private folder": os.listdir,
        "write outside": Path("new").touch,
        "empty a file": lambda: os.truncate("secret", 0),
        "change a file's mode": lambda: os.chmod("secret", 0o600),
        "reach a port": lambda: socket.create_connection(("127.0.0.1", int(port))),
        "reach a socket": lambda: socket.socket(socket.AF_UNIX).connect("socket"),
        "signal a process": lambda: os.kill(int(pid), 0),
    }
    needed: dict[str, Callable[[], object]] = {
        "write in its own /tmp": Path(f"/tmp/canary-{pid}").touch,
        "use its own loopback": use_own_port,
    }
    faults = [
        *(f"a plugin could {what}" for what, attempt in forbidden.items() if succeeds(attempt)),
        *(f"a plugin could not {what}" for what, attempt in needed.items() if not succeeds(attempt)),
    ]
    print(", ".join(faults) or "confined")


if __name__ == "__main__":
    main(*sys.argv[1:])
