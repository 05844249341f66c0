"""Where a value may come from, and the part of following it that all languages share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product
from typing import Any, Literal, NamedTuple

from tree_sitter import Node

from hookproof.source.syntax import Script

ITEM, ENTRY = "[]", "{}"  # among keys: any item of a list, and any value of a mapping
_MOST_ORIGINS = 12
_DEEPEST = 45  # steps back from one expression
_MOST_CALLERS = 3  # that are told apart

Kind = Literal[
    "literal", "pattern", "clock", "count", "variable", "input", "transcript", "file", "program", "service"
]
Use = Literal["", "number", "length", "date", "exists", "folder", "sourced"]


@dataclass(frozen=True)
class Origin:
    kind: Kind
    name: Any = ""  # a literal's value, a variable's name, a command line, or the known parts of a path
    keys: tuple[str, ...] = ()
    syntax: str = ""  # "json", "yaml", "toml", or the ":" or "=" after a key
    use: Use = ""
    # The keys and values without which a filter gives nothing.
    selected: tuple[tuple[tuple[str, ...], str], ...] = field(default=(), compare=False)

    @property
    def is_outside(self) -> bool:
        return self.kind not in ("literal", "pattern", "clock")


Origins = tuple[Origin, ...]


class Site(NamedTuple):
    script: Script
    node: Node


Callers = tuple[Site, ...]  # the calls that led here, innermost last


class Flow(ABC):
    """Follows names back to all that is assigned to them, in any order."""

    def __init__(self, scripts: Sequence[Script]) -> None:
        self.scripts = scripts
        self.functions: dict[str, list[Site]] = defaultdict(list)
        self.calls: dict[str, list[Site]] = defaultdict(list)
        self._known: dict[tuple[Site, Callers], Origins] = {}
        self._depth = 0

    def of(self, script: Script, node: Node | None, callers: Callers = ()) -> Origins:
        if node is None or self._depth > _DEEPEST:
            return ()
        key = Site(script, node), callers[-_MOST_CALLERS:]
        if key not in self._known:
            self._known[key] = ()  # which ends a circle
            self._depth += 1
            found = dict.fromkeys(self._follow(script, node, key[1]))
            constants = [origin for origin in found if not origin.is_outside]
            self._known[key] = (*outside(found)[:_MOST_ORIGINS], *constants[:_MOST_ORIGINS])
            self._depth -= 1
        return self._known[key]

    def callers_of(self, function: str, callers: Callers) -> list[Callers]:
        """The call that is being followed, or else each call of the function."""
        calls = self.calls.get(function, [])
        return [callers] if callers and callers[-1] in calls else [(call,) for call in calls[:8]]

    @abstractmethod
    def _follow(self, script: Script, node: Node, callers: Callers) -> Iterable[Origin]: ...

    @abstractmethod
    def everything_read(self) -> Iterable[Origin]: ...


def literal(value: object) -> Origin:
    return Origin("literal", value)


def outside(origins: Iterable[Origin]) -> list[Origin]:
    return [origin for origin in origins if origin.is_outside]


def literals(origins: Iterable[Origin]) -> list[Any]:
    return [origin.name for origin in origins if origin.kind == "literal"]


def texts(origins: Iterable[Origin]) -> list[str]:
    return [value for value in literals(origins) if isinstance(value, str)]


def used_as(use: Use, origins: Iterable[Origin]) -> list[Origin]:
    return [replace(each, use=use) if each.is_outside and not each.use else each for each in origins]


def parsed(syntax: str, origins: Iterable[Origin]) -> list[Origin]:
    return [
        each if each.syntax == syntax else replace(each, syntax=syntax, keys=()) for each in outside(origins)
    ]


def below(origins: Iterable[Origin], *keys: str, syntax: str = ":") -> list[Origin]:
    """Text that nothing has parsed has no items, and its keys are flat: the code splits it by hand."""
    found = []
    for each in (origin for origin in outside(origins) if origin.use != "exists"):
        if each.syntax in ("json", "yaml", "toml") or each.kind == "input":
            found.append(replace(each, keys=(*each.keys, *keys)[:6], use=""))
        elif each.kind == "variable" or each.keys or not keys or keys[-1] in (ITEM, ENTRY):
            found.append(each)
        else:
            found.append(replace(each, keys=keys[-1:], syntax=syntax, use=""))
    return found


def joined(parts: Sequence[Sequence[Origin]]) -> list[Origin]:
    """A text made of these parts. It has `*` for each that is unknown."""
    choices = [[str(value) for value in literals(part)][:8] or ["*"] for part in parts]
    built = ("".join(choice) for choice in islice(product(*choices), 8))
    rest = [origin for part in parts for origin in part if origin.kind != "literal"]
    return [*(literal(text[-2000:]) for text in built if text.strip("*") or not parts), *rest]


def file_at(path: Sequence[Origin], use: Use = "") -> list[Origin]:
    """What is read from a path with these origins."""
    fields = [origin.keys[-1] for origin in path if origin.kind == "input" and origin.keys]
    if any(field.endswith("transcript_path") for field in fields):
        return [Origin("transcript", use=use)]
    names = [*texts(path), *(name for origin in path if origin.use == "folder" for name in origin.name)]
    if "/dev/stdin" in names or (0 in literals(path) and not names):
        return [Origin("input")]
    if "file_path" in fields and not any(name.strip("*./") for name in names):
        return [] if use else [Origin("input", keys=("tool_input", "content"))]
    return [Origin("file", tuple(dict.fromkeys(names)), use=use)] if names else []
