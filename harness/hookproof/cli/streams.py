"""Standard streams that are closed or full. The command goes on to its end, and writes its files."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO, cast


class Guarded:
    """A text stream that keeps its first error, and from then on drops what it is given."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.error: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._try(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.error = self.error or error
            with suppress(OSError):  # or Python's own last flush would fail too, and exit 120
                _open_null(self._stream.fileno(), os.O_WRONLY)


@contextmanager
def guarded_streams() -> Iterator[Guarded]:
    """Gives stdout."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            # The next file to be opened would take the number. Read-only, a write to stdout still fails.
            _open_null(number, os.O_WRONLY if name == "stderr" else os.O_RDONLY)
            setattr(sys, name, os.fdopen(number, "w" if number else "r", closefd=False))
        if number and (reconfigure := getattr(getattr(sys, name), "reconfigure", None)):
            reconfigure(errors="backslashreplace")
    stdout, stderr = Guarded(sys.stdout), Guarded(sys.stderr)
    with redirect_stdout(cast(TextIO, stdout)), redirect_stderr(cast(TextIO, stderr)):
        try:
            yield stdout
        finally:
            stdout.flush()
            stderr.flush()


def _open_null(number: int, flags: int) -> None:
    if (opened := os.open(os.devnull, flags)) != number:
        os.dup2(opened, number)
        os.close(opened)
    os.set_inheritable(number, True)
