"""Run a script as `python` would, in this process, and put back what a script may change."""

import atexit
import io
import logging
import os
import runpy
import signal
import socket
import sys
import tempfile
import threading
import traceback
from bdb import BdbQuit
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, chdir, contextmanager, suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn
from unittest.mock import patch

from hookproof.model.activity import Completed
from hookproof.model.errors import UsageError
from hookproof.testing.in_process.command_line import PythonCall
from hookproof.testing.in_process.imports import Sources, importing
from hookproof.testing.in_process.streams import Streams

_SIGNALS = (signal.SIGALRM, signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGTERM, signal.SIGCHLD)
_OF_THE_DEBUGGER = ("PYTHONBREAKPOINT", "TERM")
_exit_for_good = os._exit


class _Ended(BaseException):
    """By `os._exit`, or with no code by `os.exec*`."""


def run_script(call: PythonCall, cwd: Path, stdin: bytes, sources: Sources) -> Completed:
    first = str(cwd) if call.is_module else os.path.dirname(call.argv[0])
    more = [
        os.path.join(cwd, folder) for folder in call.env.get("PYTHONPATH", "").split(os.pathsep) if folder
    ]
    name = call.argv[0] if call.is_module else sources.original_of(call.argv[0])
    run = partial(runpy.run_module, run_name="__main__", alter_sys=True) if call.is_module else _run_file
    with (
        Streams(stdin) as streams,
        _own_process(call.env, cwd) as at_exit,
        importing(sources, [first, *more]),
        patch.object(sys, "argv", [name, *call.argv[1:]]),
    ):
        code = _to_its_end(partial(run, name), at_exit)
    return Completed(streams.stdout, streams.stderr, code & 0xFF)


def _run_file(file: str) -> None:
    """runpy would take `__main__` away before the script's threads end. `importing` puts ours back."""
    sys.modules["__main__"] = main = ModuleType("__main__")
    main.__file__ = file
    atexit.register(_flush_files, main)
    exec(compile(Path(file).read_bytes(), file, "exec", dont_inherit=True), vars(main))


def _flush_files(module: ModuleType) -> None:
    """As the end of a process would, for those that the script left open."""
    for file in [value for value in vars(module).values() if isinstance(value, io.IOBase)]:
        with suppress(OSError, ValueError):
            file.flush()


def _to_its_end(main: Callable[[], object], at_exit: list[Callable[[], object]]) -> int:
    process, threads, code = os.getpid(), set(threading.enumerate()), 1
    try:
        code = _exit_code(main)
        for thread in set(threading.enumerate()) - threads:
            if not thread.daemon and not thread.name.startswith("ThreadPoolExecutor"):  # those idle for ever
                thread.join()
        for work in reversed(at_exit):
            _exit_code(work)
    except _Ended as ended:
        if not ended.args:
            raise UsageError("the hook replaces its process with os.exec*; play it in a sandbox") from None
        code = ended.args[0]
    finally:
        if os.getpid() != process:  # a child of the hook must not go on with the tests
            with suppress(OSError, ValueError):
                sys.stdout.flush()
            _exit_for_good(code)
    return code


def _exit_code(work: Callable[[], object]) -> int:
    from pytest import exit

    try:
        work()
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return leaving.code or 0
        print(leaving.code, file=sys.stderr)
        return 1
    except (BdbQuit, exit.Exception):  # the user has left the debugger
        raise
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


@contextmanager
def _own_process(env: Mapping[str, str], cwd: Path) -> Iterator[list[Callable[[], object]]]:
    """Gives what the script registers with atexit."""
    at_exit: list[Callable[[], object]] = []
    register = atexit.register

    def later(work: Any, *arguments: Any, **options: Any) -> Any:
        if sys._getframe(1).f_globals.get("__name__", "").partition(".")[0] in sys.stdlib_module_names:
            return register(work, *arguments, **options)  # such as weakref's, which serves the tests too
        at_exit.append(partial(work, *arguments, **options))
        return work

    def end(code: int) -> NoReturn:
        if os.getpid() != process:
            _exit_for_good(code)
        raise _Ended(code)

    def replace_process(*_: object) -> NoReturn:
        raise _Ended

    process, kept = os.getpid(), {name: os.environ[name] for name in _OF_THE_DEBUGGER if name in os.environ}
    with ExitStack() as undo:
        undo.enter_context(chdir(cwd))
        undo.enter_context(patch.dict(os.environ, {**kept, **env}, clear=True))
        undo.enter_context(patch.multiple(os, _exit=end, execv=replace_process, execve=replace_process))
        undo.enter_context(patch.object(atexit, "register", later))
        undo.enter_context(patch.object(tempfile, "tempdir", None))
        undo.enter_context(patch.object(sys, "excepthook", sys.excepthook))
        undo.enter_context(patch.object(logging.root, "handlers", []))  # or basicConfig would do nothing
        undo.callback(_drop_log_handlers, {log: [*log.handlers] for log in _loggers()}, logging.root.level)
        undo.callback(socket.setdefaulttimeout, socket.getdefaulttimeout())
        os.umask(mask := os.umask(0o022))
        undo.callback(os.umask, mask)
        if threading.current_thread() is threading.main_thread():
            for number in (number for number in _SIGNALS if signal.getsignal(number) is not None):
                undo.callback(signal.signal, number, signal.getsignal(number))
            undo.callback(signal.setitimer, signal.ITIMER_REAL, *signal.getitimer(signal.ITIMER_REAL))
            signal.signal(signal.SIGINT, signal.default_int_handler)  # the lab would wait for the hook
        yield at_exit


def _loggers() -> list[logging.Logger]:
    named = logging.root.manager.loggerDict.values()
    return [logging.root, *(log for log in named if isinstance(log, logging.Logger))]


def _drop_log_handlers(before: Mapping[logging.Logger, list[logging.Handler]], level: int) -> None:
    logging.root.setLevel(level)
    for log in _loggers():
        for handler in [h for h in log.handlers if h not in before.get(log, ())]:
            if not isinstance(handler, logging.NullHandler):
                log.removeHandler(handler)
                handler.close()
