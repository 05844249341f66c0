"""A guard as the trials see it. Each kind of host gives its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from hookproof import Finding
from hookproof.guards.acts import Act, ActTools
from hookproof.guards.seeds import Clues


class Verdict(Enum):
    STOPS = auto()  # it denies the call, or has the user asked
    APPROVES = auto()  # it spares the user the permission prompt
    PASSES = auto()
    UNCLEAR = auto()  # it broke, which other contracts report, or it made another call of it


@dataclass(frozen=True)
class Reply:
    verdict: Verdict
    reason: str = ""
    rerun: str | None = None
    rewritten: str | None = None  # the command that runs in its place
    is_filtered: bool = False  # a condition in its declaration kept the call from it

    @property
    def lets_through(self) -> bool:
        return self.verdict in (Verdict.APPROVES, Verdict.PASSES) and self.rewritten is None


class Guard(ABC):
    tools: ActTools
    known: dict[Act, Reply]  # from the plain scenarios
    may_stop: bool
    may_approve: bool = False
    decides_alone: bool = False  # no other guard, rule or stored state has a say
    noun: str  # the start of a sentence about it

    @property
    @abstractmethod
    def clues(self) -> Clues: ...

    def own_commands(self) -> Iterable[str]:
        """Those that start the plugin's scripts, if it may approve such."""
        return ()

    @abstractmethod
    def hears(self, act: Act) -> bool:
        """Whether it is called for that tool."""

    @abstractmethod
    def plugin_guards_the_shell(self) -> bool: ...

    @abstractmethod
    def ask(self, acts: Sequence[Act], *, with_the_others: bool = False) -> list[Reply]:
        """In one new session. `with_the_others` gives what all of the plugin's guards decide together."""

    @abstractmethod
    def finding(self, message: str, fix: str, reply: Reply, patterns: Sequence[str]) -> Finding:
        """At the first line of its code that one of `patterns` matches."""
