"""What one run did with its state: what it read, how it wrote, and which locks it took."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hookproof_contracts.stored_state.files import State, changed_files
from hookproof_contracts.stored_state.watching import Access, Act

_LOCK_NAME = re.compile(r"(?<!b)lock|\bpid\b|mutex|busy|running|in.?progress", re.IGNORECASE)
_OF_A_DATABASE = ("-journal", "-wal", "-shm")
_WRITES = (Act.MODIFY, Act.MOVE_HERE)


@dataclass(frozen=True)
class Footprint:
    accesses: Sequence[Access]
    before: State
    after: State

    @property
    def changed(self) -> set[str]:
        return changed_files(self.before, self.after)

    def acts_on(self, path: str) -> list[Act]:
        return [access.act for access in self.accesses if access.path == path]

    def text_of(self, path: str) -> str | None:
        return self.after[path].text if path in self.after else None

    def writes_in_place(self, path: str) -> bool:
        """So a kill can leave it cut short. That is not so with a rename, or when a line is added."""
        acts, text = self.acts_on(path), self.text_of(path)
        old = self.before[path].text if path in self.before else None
        is_added_to = bool(old and text and text != old and text.startswith(old))
        return bool(text) and Act.MODIFY in acts and Act.MOVE_HERE not in acts and not is_added_to

    @property
    def passing(self) -> set[str]:
        """What it made and took away again."""
        made, gone = ({a.path for a in self.accesses if a.act == act} for act in (Act.CREATE, Act.DELETE))
        return {path for path in made & gone - self.after.keys() if not path.endswith(_OF_A_DATABASE)}

    def locks(self, in_another_run: Collection[str]) -> list[str]:
        """A temporary file has a new name each time, and a lock has not."""
        return sorted(p for p in self.passing if p in in_another_run or is_named_like_a_lock(p))

    def unguarded_reads(self, path: str, locks: Collection[str]) -> int:
        """How often it reads the file and only then writes it. 0 if it holds a lock from that read on."""
        own = [(index, act) for index, (act, touched) in enumerate(self.accesses) if touched == path]
        write = next((index for index, act in own if act in _WRITES), 0)
        reads = [index for index, act in own if act == Act.CLOSE_READER and index < write]
        if not reads or any(act == Act.CLOSE_WRITER and index < write for index, act in own):
            return 0
        return 0 if self._is_locked(reads[-1], write, locks) else len(reads)

    def drafts(self, path: str, locks: Collection[str]) -> set[str]:
        """The temporary files that it renamed to `path`, with no lock held."""
        first = {access.path: index for index, access in reversed([*enumerate(self.accesses)])}
        return {
            away.path
            for index, (away, here) in enumerate(pairwise(self.accesses))
            if away.act == Act.MOVE_AWAY
            and here == (Act.MOVE_HERE, path)
            and not self._is_locked(first[away.path], index + 1, locks)
        }

    def _is_locked(self, read: int, write: int, locks: Collection[str]) -> bool:
        """A lock exists all that time, or a file is open all that time, as for flock."""
        last_before = {path: act for act, path in self.accesses[:read] if act != Act.MODIFY}
        between = {path for _, path in self.accesses[read:write]}
        later = set(self.accesses[write:])
        return any(
            (path in locks or is_named_like_a_lock(path) or act == Act.OPEN)
            and path not in between
            and act != Act.DELETE
            and not later.isdisjoint((end, path) for end in (Act.DELETE, Act.MOVE_AWAY, Act.CLOSE_WRITER))
            for path, act in last_before.items()
        )


def is_named_like_a_lock(path: str) -> bool:
    return bool(_LOCK_NAME.search(os.path.basename(path.rstrip("/"))))
