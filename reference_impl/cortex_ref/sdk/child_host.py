"""Host a native library in a child process, where its crash or its printing cannot spoil a command."""

import ctypes
import multiprocessing
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection

from cortex_ref.memory.errors import CortexError, Invalid
from cortex_ref.sdk.errors import BrokenPlugin
from cortex_ref.sdk.protocol import ending

_LONGEST_ERROR = 2000  # characters, so that it fits a pipe that nobody reads yet


def run_in_child(work: Callable[[], None]) -> None:
    """What `work` writes to `sys.stdout` stays there, and what a library prints goes to stderr."""
    context = multiprocessing.get_context("fork")
    heard, told = context.Pipe(duplex=False)
    with heard, told:
        child = context.Process(target=_work, args=(work, told))
        child.start()
        try:
            child.join()
        finally:
            child.kill()
        if child.exitcode or not heard.poll():
            raise BrokenPlugin("crash", f"the process that hosts the library {ending(child.exitcode or 0)}")
        if error := heard.recv():
            raise error


def _work(work: Callable[[], None], told: Connection) -> None:
    sys.stdout = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        work()
    except CortexError as error:
        told.send((Invalid if isinstance(error, Invalid) else CortexError)(str(error)[:_LONGEST_ERROR]))
    except (OSError, UnicodeError) as error:
        told.send(error if isinstance(error, OSError) else UnicodeError())
    else:
        told.send(None)
    ctypes.CDLL(None).fflush(None)  # a forked child ends without flushing C's streams
