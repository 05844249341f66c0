"""What loads a plugin and plays scenarios on it, simulated or real."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from hookproof.model.scenario import Scenario
from hookproof.model.trace import Handler, Trace

OwnScenario = TypeVar("OwnScenario", bound=Scenario)
OwnTrace = TypeVar("OwnTrace", bound=Trace)


class TraceKeeper(Protocol):
    def trace_of(
        self, scenario: OwnScenario, play: Callable[[OwnScenario], OwnTrace], handlers: Sequence[Handler]
    ) -> OwnTrace:
        """Plays the scenario, or gives a trace of it that was stored."""


class Host(ABC, Generic[OwnScenario, OwnTrace]):
    def __init__(self, keeper: TraceKeeper, handlers: Sequence[Handler] = ()) -> None:
        """`handlers` are those that are known before anything runs."""
        self._keeper, self._handlers = keeper, handlers

    def play(self, scenario: OwnScenario) -> OwnTrace:
        """Every trace passes the keeper, which is how the reports get it."""
        return self._keeper.trace_of(scenario, self._play, self._handlers)

    @abstractmethod
    def _play(self, scenario: OwnScenario) -> OwnTrace: ...
