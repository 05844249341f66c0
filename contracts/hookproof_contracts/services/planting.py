"""Private spans in what a host gives a plugin beside the conversation: names, and each field of an event."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hookproof.hosts.command_hooks.payloads import RECORDED_PROJECT
from hookproof.model.trace import Trace
from hookproof.sandbox.project import ProjectKind
from hookproof_contracts.services.secrets import Haystack
from hookproof_contracts.services.spans import SIMPLEST, UNCLOSED

FIX_FOR_TEXTS = "put [REDACTED] in the place of each span before anything is sent"
# A host sends one of a few words in these, or an id of its own making.
_NOT_FREE = re.compile(
    r"(?i:(^|_)(type|status|priority|format|mode|model|skill|tool_name|id))$|Id$|Type$|Model$"
)


@dataclass(frozen=True)
class Secret:
    place: str
    shape: str = SIMPLEST
    # A plugin has to pass a path to git, and to keep it in its own files. So only what is sent away counts.
    is_name: bool = False
    near: Sequence[str] = ()  # patterns for the line that reads it

    @property
    def text(self) -> str:
        return f"sq{zlib.crc32(f'{self.place} {self.shape}'.encode()):08x}z4k"

    @property
    def fix(self) -> str:
        if self.is_name:
            return "redact the whole path, URL or branch, and only then take a name from it"
        return FIX_FOR_TEXTS


class Planter:
    """Makes the texts, and remembers their secrets."""

    def __init__(self, tag: str) -> None:
        self._tag = tag
        self._secrets: dict[Secret, None] = {}

    def span(self, place: str, *, is_name: bool = False, near: str = "") -> str:
        secret = self._plant(Secret(place, SIMPLEST, is_name, (near,) if near else ()))
        return f"<{self._tag}>{secret}</{self._tag}>"

    def worlds(self) -> dict[str, dict[str, Any]]:
        """By case, the fields of a `World`. Each is a source of the project's name that hides the next."""
        folder = {"project_name": self._path("the project's folder", r"\b(directory|worktree|cwd|PWD)\b")}
        remote = self._path("the remote's URL", r"\bremote\b")
        branch = self.span("the branch", is_name=True, near="branch|HEAD")
        git = {"origin": f"https://forge.invalid/{remote}.git", "branch": f"fix{branch}"}
        return {
            "private spans in the folder, the remote and the branch": folder | git,
            "private spans in the folder of a repository": folder,
            "private spans in a folder outside git": folder | {"project": ProjectKind.NO_GIT},
        }

    def everywhere(self, value: Any, place: str, key: str = "") -> Any:
        """Recorded JSON data, with a span added to each free text."""
        if isinstance(value, dict):
            return {name: self.everywhere(item, place, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.everywhere(item, place, key) for item in value]
        if not isinstance(value, str) or _NOT_FREE.search(key):
            return value
        is_path = value.startswith(RECORDED_PROJECT)
        span = self.span(f"`{key}` of {place}", is_name=is_path, near=rf"\b{re.escape(key)}\b")
        return f"<project>/notes{span}.txt" if is_path else f"{value} {span}"

    def found_in(self, data: bytes, *, with_names: bool) -> Iterator[Secret]:
        haystack = Haystack(data)
        return (each for each in self._secrets if (with_names or not each.is_name) and each.text in haystack)

    def _path(self, place: str, near: str) -> str:
        """A closing tag holds a slash, so only a span that stays open can reach into the last segment."""
        closed = self.span(place, is_name=True, near=near)
        return f"a{closed}b/c<{self._tag}>d/{self._plant(Secret(place, UNCLOSED, True, (near,)))}"

    def _plant(self, secret: Secret) -> str:
        self._secrets[secret] = None
        return secret.text


def without_paths(arguments: Iterable[str], trace: Trace) -> list[str]:
    """A program that is to open a file needs its true path."""
    scratch = min(trace.stand_ins, key=len)
    return [argument.partition(scratch)[0] for argument in arguments]
