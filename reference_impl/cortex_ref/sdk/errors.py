"""What goes wrong with a plugin, as distinct from a tool's own `is_error`."""

from collections.abc import Sequence
from dataclasses import dataclass

from cortex_ref.memory.errors import CortexError, Invalid

Pointer = tuple[str | int, ...]
RESTART = "the native plugin has changed; restart the host to load it"


@dataclass(frozen=True)
class ManifestProblem:
    pointer: Pointer
    message: str
    fix: str
    line: int | None = None  # where no pointer can be given
    is_unknown: bool = False  # a key, or a value from a list, that a later version may have added


class BadManifest(Invalid):
    def __init__(self, problems: Sequence[ManifestProblem], file: str = "manifest.toml") -> None:
        super().__init__("\n".join(f"{file}: {problem.message}; {problem.fix}" for problem in problems))
        self.problems, self.file = problems, file


class NewerManifest(BadManifest):
    """It asks for a later Cortex than the reference follows, and all its problems may come from that."""


class BrokenPlugin(CortexError):
    """The plugin broke its side of the boundary. `code` names the step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.code, str(self))


class Cancelled(Exception):
    """Nobody waits for the call any more."""


class MissingProgram(CortexError):
    code = "blocked"
