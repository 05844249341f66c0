"""What the explorer needs of a host."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from hookproof.exploration.made_up import MadeUpWorld
from hookproof.model.coverage import Lines
from hookproof.source.flow.origins import Origin
from hookproof.source.syntax import Script

Played = TypeVar("Played")


@dataclass(frozen=True, eq=False)
class Visit(Generic[Played]):
    """One input in one world, and what came of it."""

    played: Played  # the host's own record, from which it can send that input again
    covered: Lines
    world: MadeUpWorld = field(default_factory=MadeUpWorld)
    payload: Mapping[str, Any] = field(default_factory=dict)
    sought: Sequence[str] | None = None  # missing paths, as `PlantedFile.at` takes them; None if not traced
    lacked: Sequence[str] = ()  # programs that it called, and that are missing here
    answers: bool = False  # in a form that depends on the event
    writes: bool = False
    calls_service: bool = False
    is_stuck: bool = False  # it ran into a limit, which each further run would cost again


class Subject(ABC, Generic[Played]):
    """One handler, plugin or server."""

    scripts: Sequence[Script]
    visits: Sequence[Visit[Played]]  # of the scenarios that were played before, the plainest first

    @abstractmethod
    def play(self, like: Visit[Played], world: MadeUpWorld) -> Visit[Played] | None:
        """The input of `like` in that world. None if nothing ran."""

    @abstractmethod
    def has_program(self, name: str) -> bool: ...

    def input_of(self, visit: Visit[Played]) -> Hashable:
        """The same for visits that differ only in their world."""
        return None

    def cost(self, like: Visit[Played], world: MadeUpWorld) -> int:
        """In runs."""
        return 1

    def is_the_hosts(self, variable: str) -> bool:
        """Whether the host decides on that variable, so that no user's world has another value."""
        return False

    def may_set(self, like: Visit[Played], keys: Sequence[str], value: object) -> bool:
        """Whether the host could send that value in that field of the input."""
        return False

    def own_worlds(self, files: Sequence[Origin]) -> Iterable[MadeUpWorld]:
        """Those in which the plugin itself may have written these files."""
        return ()

    def harder_worlds(self, visit: Visit[Played]) -> Iterable[MadeUpWorld]:
        """Those in which the lines that it has just reached may break."""
        return ()

    def has(self, circumstance: str) -> bool:
        """Whether it can play "transcript", "repeats" and "truncated"."""
        return False
