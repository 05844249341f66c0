"""What a surface provides, so that authors' scenarios can be played on it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from hookproof.common.documents import Pointer
from hookproof.engine.lab import Lab
from hookproof.guards.acts import Act, ActTools
from hookproof.model.errors import UsageError
from hookproof.model.outcome import Outcome
from hookproof.scenarios.step_results import StepResult
from hookproof.scenarios.written import Table, WrittenScenario, WrittenStep

if TYPE_CHECKING:
    from hookproof.scenarios.stage import Stage


class Player(Protocol):
    """It puts a scenario into its host's terms. `result_of` then reads the runs."""

    @property
    def host(self) -> str: ...

    @property
    def kinds(self) -> Collection[str]:
        """Of steps."""

    @property
    def world_keys(self) -> Collection[str]:
        """Beyond those that every surface has."""

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        """Raises UsageError for a step that the host would never send. It runs nothing."""

    def play(self, script: WrittenScenario, stage: "Stage", lab: Lab) -> list[StepResult]:
        """One for each step. Raises Blocked or NotExercised."""

    def starters(self) -> Iterable[Table]:
        """Steps that reach the plugin, for a first scenario."""


def as_played_by(player: Player, script: WrittenScenario) -> WrittenScenario:
    """A player that has `in_own_names` can play what was written for another host."""
    return player.in_own_names(script) if hasattr(player, "in_own_names") else script


def tools_of(player: Player) -> ActTools | None:
    """A player that has `act_tools` can play `variants`."""
    return getattr(player, "act_tools", None)


def act_in(step: WrittenStep, player: Player) -> Act | None:
    tools = tools_of(player)
    return tools.act_of(step.subject, step.fields) if tools and step.kind == "tool" else None


@dataclass(frozen=True)
class Notable:
    """Something that a plugin said or decided, and the steps that lead to it."""

    event: str
    steps: Sequence[Table]
    outcome: Outcome


@runtime_checkable
class Noticing(Protocol):
    """A player that can make a first scenario from what a check sees."""

    def noticed(self, lab: Lab) -> Iterable[Notable]: ...


@contextmanager
def at_line(script: WrittenScenario, at: Pointer) -> Iterator[None]:
    """Word a refusal that was meant for `hookproof fire` as one about a scenario."""
    try:
        yield
    except UsageError as error:
        raise script.refusal(at, str(error).replace("--tool", "`tool`").replace("--set ", "")) from None


def flattened(fields: Table, at: Pointer, nested: Collection[str]) -> Iterator[tuple[str, Any, Pointer]]:
    """Dotted keys. A mapping under one of the `nested` keys replaces only the fields that it names."""
    for key, value in fields.items():
        if isinstance(value, dict) and value and key.rpartition(".")[2] in nested:
            for inner, item, place in flattened(value, (*at, key), nested):
                yield f"{key}.{inner}", item, place
        else:
            yield key, value, (*at, key)
