"""Which files are a plugin's state, and how to save them and put them back."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.files import Snapshot
from hookproof.sandbox.writable_folders import WritableFolders

_LARGEST = 256 * 1024  # bytes; a larger file is left as it is
_MOST_FILES = 200


@dataclass(frozen=True)
class Stored:
    content: bytes | None  # None for a folder, a link or a large file
    mode: int = field(default=0o644, compare=False)
    written_ns: int = 0

    @property
    def text(self) -> str | None:
        """None for a database, which has its own ways to survive a kill."""
        is_text = self.content is not None and b"\0" not in self.content
        return self.content.decode(errors="replace") if is_text and self.content is not None else None


State = dict[str, Stored]  # by path, which for a folder ends in a slash


class StateFiles(WritableFolders):
    """State is whatever is made or changed from now on, outside `left_out`. Close it afterwards."""

    def __init__(self, box: Sandbox, home: Path, left_out: Iterable[Path] = ()) -> None:
        super().__init__(box, home)
        self._left_out = tuple(f"{folder}/" for folder in left_out)
        self._at_first = self.snapshot()

    def snapshot(self) -> Snapshot:
        return {p: marks for p, marks in super().snapshot().items() if not p.startswith(self._left_out)}

    def folders(self) -> list[str]:
        return [*(f"{root}/" for root in self.roots), *(p for p in self.snapshot() if p.endswith("/"))]

    def save(self) -> State:
        changed = sorted(self.snapshot().items() - self._at_first.items())[:_MOST_FILES]
        return {path: Stored(self.read(path), mode & 0o777, written) for path, (_, written, mode) in changed}

    def restore(self, state: State) -> None:
        now = self.save()
        for path in sorted(now.keys() - state.keys() - self._at_first.keys(), reverse=True):
            self.remove(path)
        for path, stored in sorted(state.items()):
            if now.get(path) != stored:
                self.put(path, stored)

    def read(self, path: str) -> bytes | None:
        with suppress(OSError), self.holder_of(path) as (holder, name):
            info = os.stat(name, dir_fd=holder, follow_symlinks=False)
            if stat.S_ISREG(info.st_mode) and info.st_size <= _LARGEST:
                with open(os.open(name, os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=holder), "rb") as file:
                    return file.read(_LARGEST)
        return None

    def put(self, path: str, stored: Stored) -> None:
        """With no time of its own, it is written now."""
        with suppress(OSError), self.holder_of(path) as (holder, name):
            if path.endswith("/"):
                os.mkdir(name, dir_fd=holder)
            elif stored.content is None:
                return
            else:
                self.remove(path)
                made = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, stored.mode, dir_fd=holder)
                with open(made, "wb") as file:
                    file.write(stored.content)
            if stored.written_ns:
                os.utime(name, ns=(stored.written_ns,) * 2, dir_fd=holder, follow_symlinks=False)

    def remove(self, path: str) -> None:
        with suppress(OSError), self.holder_of(path) as (holder, name):
            (os.rmdir if path.endswith("/") else os.unlink)(name, dir_fd=holder)


def changed_files(before: State, after: State) -> set[str]:
    return {path for path, _ in before.items() ^ after.items() if not path.endswith("/")}
