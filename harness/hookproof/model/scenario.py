"""What a host is asked to play."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Said = TypeVar("Said")


@dataclass(frozen=True)
class Event:
    """One thing that a host sends: a recorded payload, with the dotted paths in `fields` replaced."""

    name: str
    tool: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    variant: str | None = None
    probe: str = ""  # what is unusual about it, for messages

    @property
    def title(self) -> str:
        return " ".join(
            filter(None, (self.name, self.tool or self.variant, self.probe and f"({self.probe})"))
        )


@dataclass(frozen=True)
class Scenario:
    """A host's own kind adds its steps, and the world that they happen in."""

    name: str

    @property
    def setting(self) -> str:
        """What is unusual about its world."""
        return ""


@dataclass(frozen=True)
class Conversation(Scenario, Generic[Said]):
    """A scenario in which each request depends on the answers so far, so it is a function and not data."""

    talk: Callable[[], Sequence[Said]] = field(repr=False)
