"""Fork the init process into confinement, and stay outside it to answer for what it starts."""

import marshal
import os
import socket
import sys
import threading
from typing import NoReturn

from . import rules, syscall_filter
from .broker import Broker
from .kernel import syscall
from .paths import SandboxPaths
from .rewrites import Rewrites
from .tracer import Tracer

_PR_SET_CHILD_SUBREAPER = 36


def confine(plan_file: str) -> None:
    """Returns only in the confined child. Any failure ends both processes before a plugin has run."""
    try:
        with open(plan_file, "rb") as file:
            _confine(**marshal.load(file))
    except OSError as error:
        print(error.strerror, file=sys.stderr, flush=True)
        os._exit(1)


def _confine(
    root: str, shown: list[str], readable: list[str], writable: list[str], newest_abi: int | None
) -> None:
    abi = min(rules.kernel_abi(), newest_abi or sys.maxsize)
    if abi < rules.OLDEST_ABI:
        raise OSError(0, "this kernel's Landlock is older than Linux 5.19")
    # The supervisor acts for the plugin, so it can open no more. The inner rules put it out of reach.
    outer, inner = (rules.ruleset(abi, readable, writable, is_for_plugin=each) for each in (False, True))
    rules.enforce(outer)
    syscall("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ours, theirs = socket.socketpair()
    if init := os.fork():
        theirs.close()
        _supervise(init, ours, SandboxPaths(root, shown, writable))
    ours.close()
    with theirs:
        if not theirs.recv(1):  # until it is traced
            os._exit(1)
        os.setsid()
        rules.enforce(inner)
        listener = syscall_filter.install()
        socket.send_fds(theirs, [b"."], [listener])
        os.close(listener)


def _supervise(init: int, line: socket.socket, paths: SandboxPaths) -> NoReturn:
    os.dup2(1, 0)  # the harness must see its line close when the init process ends
    threads = {init}
    tracer = Tracer(init, threads, Rewrites(init, threads, paths))

    def serve() -> None:
        for listener in socket.recv_fds(line, 1, 1)[1]:
            Broker(listener, init, threads, paths).serve()

    def end(failure: threading.ExceptHookArgs) -> None:
        """Or the caller would wait for ever, and the plugin be blamed."""
        threading.__excepthook__(failure)
        os._exit(1)

    threading.excepthook = end
    threading.Thread(target=serve, daemon=True).start()
    line.send(b".")
    tracer.follow()
    os._exit(0)
