"""What a killed run leaves behind, and whether the plugin ever gets over it."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from hookproof_contracts.stored_state.files import State, StateFiles, Stored

_A_WEEK_NS = 7 * 24 * 3600 * 10**9
_NO_PROCESS = b"4194300\n"
HANGS = "hangs"


@dataclass(frozen=True)
class Conduct:
    """Enough of a run to tell whether it did its work."""

    trouble: str | None  # such as "crashes", "blocks" or `HANGS`
    speaks: bool
    acts: bool  # it changed a file, or sent a request


def what_broke(healthy: Conduct, later: Conduct) -> str | None:
    if later.trouble != healthy.trouble:
        return later.trouble
    if later.speaks and not healthy.speaks:
        return None  # it may well tell the user what to do
    if healthy.acts and not later.acts:
        return "stores nothing" if later.speaks else "silently does nothing"
    return "says nothing" if healthy.speaks and not later.speaks else None


def cut_short(path: str, stored: Stored) -> Iterator[tuple[str, State]]:
    """Opening a file to write it empties it. Only a long document is ever written in parts."""
    yield "empty", {path: Stored(b"", stored.mode)}
    if stored.content and stored.content.lstrip().startswith((b"{", b"[")):
        yield "half written", {path: Stored(stored.content[: len(stored.content) // 2], stored.mode)}


def stale_locks(paths: Iterable[str]) -> Iterator[State]:
    """Each way in which they may be left. A week old, and with no owner that still runs."""
    long_ago, paths = time.time_ns() - _A_WEEK_NS, list(paths)
    for content in (b"", _NO_PROCESS)[: 1 if all(path.endswith("/") for path in paths) else 2]:
        yield {path: Stored(content, written_ns=long_ago) for path in paths}


def broken_ever_after(
    files: StateFiles, damage: State, runs: Sequence[tuple[Conduct, Callable[[], Conduct]]]
) -> tuple[int, str] | None:
    """Which run never recovers, and how. `runs` has all that use the state, each with its healthy conduct.

    They get two rounds, since the first may mend the damage. The files are put back afterwards.
    """
    healthy = files.save()
    for path, stored in damage.items():
        files.put(path, stored)
    broken: list[tuple[int, str]] = []
    for _ in range(2):
        told = (what_broke(before, run()) for before, run in runs)
        broken = [(index, how) for index, how in enumerate(told) if how]
        if not damage.keys() <= files.save().keys():
            broken = []
        if not broken or broken[0][1] == HANGS:  # a second wait would only cost its time again
            break
    files.restore(healthy)
    return next(iter(broken), None)
