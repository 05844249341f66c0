"""A hook's standard streams, which give way to the terminal's while pdb has its prompt."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any, Self
from unittest.mock import patch

_NAMES = ("stdin", "stdout", "stderr")


class Streams:
    """The descriptors are replaced too, since a hook's children inherit them."""

    def __init__(self, stdin: bytes) -> None:
        self._stdin, self._exits = stdin, ExitStack()
        self._outer: list[tuple[Any, int]] = []
        self.stdout = self.stderr = ""

    def __enter__(self) -> Self:
        self._files = [self._exits.enter_context(TemporaryFile(buffering=0)) for _ in _NAMES]  # noqa: SIM115
        self._files[0].write(self._stdin)
        self._files[0].seek(0)
        # Kept here, since a hook that wraps `sys.stdout.buffer` anew drops the stream, which would close it.
        self._first = self._own = [_opened(number) for number in range(len(_NAMES))]
        self._take()
        self._exits.enter_context(self._sharing_with_pdb())
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            self._give_back()
            for file in self._files:
                file.seek(0)
            self.stdout, self.stderr = (file.read().decode(errors="replace") for file in self._files[1:])

    def _take(self) -> None:
        _flush()
        self._outer = [(getattr(sys, name), os.dup(number)) for number, name in enumerate(_NAMES)]
        for number, name in enumerate(_NAMES):
            os.dup2(self._files[number].fileno(), number)
            setattr(sys, name, self._own[number])

    def _give_back(self) -> None:
        if self._outer:
            _flush(*self._first[1:])
            self._own = [getattr(sys, name) for name in _NAMES]
        for number, (stream, descriptor) in enumerate(self._outer):
            setattr(sys, _NAMES[number], stream)
            os.dup2(descriptor, number)
            os.close(descriptor)
        self._outer = []

    @contextmanager
    def _sharing_with_pdb(self) -> Iterator[None]:
        import pdb

        set_trace, trace_from, interaction = pdb.set_trace, pdb.Pdb.set_trace, pdb.Pdb.interaction

        def stop(*arguments: Any, **options: Any) -> None:
            self._give_back()  # pytest prints a heading, and suspends its own capture
            set_trace(*arguments, **options)

        def trace_the_caller(debugger: Any, frame: Any = None, **options: Any) -> None:
            frame = frame or sys._getframe(1)
            trace_from(debugger, frame.f_back if frame.f_code is stop.__code__ else frame, **options)

        def prompt(debugger: Any, *arguments: Any) -> None:
            self._give_back()
            try:
                interaction(debugger, *arguments)
            finally:
                self._take()

        with (
            patch.object(pdb, "set_trace", stop),
            patch.multiple(pdb.Pdb, set_trace=trace_the_caller, interaction=prompt),
        ):
            yield


def _opened(number: int) -> Any:
    errors = "backslashreplace" if number == 2 else "surrogateescape"
    return open(number, "w" if number else "r", encoding="utf-8", errors=errors, closefd=False)


def _flush(*more: Any) -> None:
    streams: list[Any] = [*more, sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__]
    for stream in streams:
        with suppress(OSError, ValueError, AttributeError):  # a hook may have closed or replaced it
            stream.flush()
