"""The text of the files that hooks write, in the home folder and in the temporary ones."""

from contextlib import suppress

from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.files import changes
from hookproof.sandbox.notes import read_note
from hookproof.sandbox.writable_folders import WritableFolders

_MOST_FILES = 50
_MOST_TEXT = 20_000  # characters, from the end of each


class WrittenFiles:
    def __init__(self, box: Sandbox, places: WorldPaths) -> None:
        self._places = places
        self._folders = WritableFolders(box, places.home)
        self._state = self._folders.snapshot()

    def since_last_look(self) -> dict[str, str]:
        before, self._state = self._state, self._folders.snapshot()
        found = [
            c.path
            for c in changes(before, self._state)
            if not c.path.is_relative_to(self._places.transcripts)
        ]
        texts = {}
        for path in found[:_MOST_FILES]:
            with suppress(OSError):
                texts[self._folders.as_seen_inside(str(path))] = (read_note(path) or "")[-_MOST_TEXT:]
        return texts

    def close(self) -> None:
        self._folders.close()
