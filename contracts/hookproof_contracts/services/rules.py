"""What the port and privacy contracts need to know of a plugin, whichever host it is for."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from hookproof import Finding, NotExercised
from hookproof.engine.config import Config, PortRule

Settings = Mapping[str, str]


@dataclass(frozen=True)
class Caller:
    """A hook's run, and the hosts and ports that it aimed at."""

    name: str
    aims: set[tuple[str, int]]
    finding: Callable[..., Finding]  # of a message, a fix, and patterns for the line


class ServiceRules(ABC):
    """A subclass may supply names of its own, for plugins whose configuration gives none."""

    usual_port: PortRule | None = None
    usual_tag: str | None = None

    @property
    @abstractmethod
    def config(self) -> Config: ...

    @abstractmethod
    def start_with(self, settings: Iterable[Settings]) -> None:
        """Start a session with every hook for each of these environments."""

    @abstractmethod
    def callers(self, settings: Settings) -> list[Caller]: ...

    @property
    def port(self) -> PortRule:
        if rule := self.config.port or self.usual_port:
            return rule
        raise NotExercised("hookproof.toml has no [port] table.")

    @property
    def tag(self) -> str:
        if tag := self.config.private_tag or self.usual_tag:
            return tag
        raise NotExercised("hookproof.toml has no [privacy] table.")

    def ports_for(self, settings: Settings) -> list[int]:
        """Where the service listens, for clients that cannot be steered."""
        rule = self.config.port or self.usual_port
        named = (
            int(port) for value in settings.values() for port in re.findall(r"(?:^|:)(\d{4,5})/?$", value)
        )
        return [*named, *([rule.default] if rule else [])]


def described(settings: Settings) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in settings.items()) or "no settings"
