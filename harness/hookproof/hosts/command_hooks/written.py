"""The text of the files that hooks write, in the home folder and in the temporary ones."""

import os
from contextlib import suppress
from pathlib import Path

from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.files import Snapshot, changes, snapshot
from hookproof.sandbox.notes import read_note

_MOST_FILES = 50
_MOST_TEXT = 20_000  # characters, from the end of each


class WrittenFiles:
    def __init__(self, box: Sandbox, places: WorldPaths) -> None:
        self._places = places
        self._descriptor = box.open_folder("/tmp") if box.is_confined else None
        self._tmp = f"/proc/self/fd/{self._descriptor}"
        self._mounts = set(os.listdir(self._tmp)) if box.is_confined else set()
        self._state = self._snapshot()

    def since_last_look(self) -> dict[str, str]:
        before, self._state = self._state, self._snapshot()
        found = [
            c.path
            for c in changes(before, self._state)
            if not c.path.is_relative_to(self._places.transcripts)
        ]
        texts = {}
        for path in found[:_MOST_FILES]:
            with suppress(OSError):
                texts[str(path).replace(self._tmp, "/tmp")] = (read_note(path) or "")[-_MOST_TEXT:]
        return texts

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def _snapshot(self) -> Snapshot:
        state = snapshot(self._places.home) | snapshot(self._places.world / "tmp")
        with suppress(OSError):
            for entry in list(os.scandir(self._tmp)) if self._descriptor is not None else ():
                if entry.name not in self._mounts and entry.is_dir(follow_symlinks=False):
                    state |= snapshot(Path(entry.path))
                elif entry.name not in self._mounts:
                    info = entry.stat(follow_symlinks=False)
                    state[entry.path] = (info.st_size, info.st_mtime_ns, info.st_mode)
        return state
