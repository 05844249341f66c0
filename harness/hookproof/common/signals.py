"""Stop in good order: a signal waits until what is in hand has been cleaned up."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import NoReturn

_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def stops_deferred(hurry: Callable[[], object] = lambda: None) -> AbstractContextManager[None]:
    """A signal takes effect when the block ends. `hurry` is called at once, and must take no lock."""
    return _held_back([n for n in _STOPS if signal.getsignal(n) not in (signal.SIG_IGN, None)], hurry)


def fatal_stops_unwind() -> AbstractContextManager[None]:
    """A signal that would end the process at once first unwinds the block, as Ctrl-C does."""

    def unwind() -> NoReturn:
        raise KeyboardInterrupt  # of all exceptions, the one that pytest and `except Exception` let pass

    return _held_back([n for n in _STOPS if signal.getsignal(n) == signal.SIG_DFL], unwind)


@contextmanager
def _held_back(numbers: Iterable[int], at_once: Callable[[], object]) -> Iterator[None]:
    received: list[int] = []

    def note(number: int, _: object) -> None:
        received.append(number)
        at_once()

    try:
        with ExitStack() as handlers:
            for number in numbers if threading.current_thread() is threading.main_thread() else ():
                handlers.callback(signal.signal, number, signal.signal(number, note))
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
