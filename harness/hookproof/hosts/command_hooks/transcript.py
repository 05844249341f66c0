"""A session's transcript, as JSON Lines. Each host gives the lines their form."""

from abc import ABC, abstractmethod
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hookproof.hosts.command_hooks.payloads import compact_json
from hookproof.sandbox.project import write_inside


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class LineTranscript(ABC):
    """Lines are written only once a hook is about to run."""

    def __init__(self, world: Path, path: Path, session: str, cwd: Path) -> None:
        self._world, self.path, self._session, self._cwd = world, path, session, cwd
        self._unwritten: list[dict[str, Any]] = []
        self.begin()

    def begin(self) -> None:
        """Add the lines that the file has before the first prompt."""
        return

    @abstractmethod
    def prompt(self, text: str) -> None: ...

    @abstractmethod
    def tool_use(self, call: str, tool: str, tool_input: Any) -> None: ...

    @abstractmethod
    def tool_result(self, call: str, text: str, *, is_error: bool) -> None: ...

    @abstractmethod
    def reply(self, text: str) -> None: ...

    def _append(self, line: dict[str, Any]) -> None:
        self._unwritten.append(line)

    def flush(self) -> None:
        if self._unwritten:
            write_inside(self._world, self.path, "".join(map(compact_json, self._unwritten)), append=True)
            self._unwritten.clear()
