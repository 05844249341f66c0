"""What the loader has to say about a package, and how much each fault takes down."""

from dataclasses import dataclass
from typing import Literal

Pointer = tuple[str | int, ...]
# The whole package, skills or MCP as a type, one skill or server, one file, or nothing.
Scope = Literal["package", "type", "entry", "path", "ignored"]


@dataclass(frozen=True)
class Fault:
    message: str
    fix: str
    section: str | None = None  # of the specification; None for a rule of this loader's own
    pointer: Pointer = ()  # within a JSON file
    line: int | None = None

    def at(self, scope: Scope, code: str, file: str, subject: str = "") -> "Diagnostic":
        said = printable(self.message), printable(self.fix)
        return Diagnostic(scope, code, file, subject, *said, self.section, self.pointer, self.line)


@dataclass(frozen=True)
class Diagnostic:
    scope: Scope
    code: str
    file: str  # relative to the package
    subject: str  # the skill's folder, the server or the field
    message: str
    fix: str
    section: str | None
    pointer: Pointer
    line: int | None


class Refusal(Exception):
    """A fault that ends the work on one thing. Who catches it knows the scope."""

    def __init__(self, message: str, fix: str, section: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.fault = Fault(message, fix, section, line=line)


def printable(text: str) -> str:
    """A package's text must not steer a terminal, or fail to encode."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: object) -> str:
    whole = str(text)
    return f"`{whole if len(whole) <= 100 else whole[:97] + '...'}`"
