"""What a surface provides, so that authors' scenarios can be played on it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from hookproof.common.documents import Pointer
from hookproof.engine.lab import Lab
from hookproof.model.errors import UsageError
from hookproof.scenarios.written import Table, WrittenScenario

if TYPE_CHECKING:
    from hookproof.scenarios.stage import Stage


@dataclass(frozen=True)
class PluginFault:
    """The plugin broke. That fails a scenario, whatever it expects."""

    message: str
    file: str | None = None
    line: int | None = None
    fix: str = "mend the plugin"
    is_of_loading: bool = False  # so that not even `expect: crashes` accepts it


@dataclass
class StepResult:
    """What came of one step."""

    outcomes: tuple[str, ...] = ()  # the words that fit, the most telling first
    ran: bool = False  # some of the plugin was used
    model: list[str] = field(default_factory=list)
    user: list[str] = field(default_factory=list)
    result: str = ""  # a tool's, as the model gets it
    carried: list[str] = field(default_factory=list)  # what reaches the model, though not from the plugin
    input: Table | None = None
    json: Any = None
    mcp_calls: list[tuple[str, Table]] = field(default_factory=list)
    faults: list[PluginFault] = field(default_factory=list)
    clues: list[str] = field(default_factory=list)  # sentences, for a reader whose expectation failed
    unsure: str = ""  # what could not be run here, and might have decided the outcome


class Player(Protocol):
    host: str
    kinds: Collection[str]  # of steps
    world_keys: Collection[str]  # beyond those that every surface has

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        """Raises UsageError for a step that the host would never send. It runs nothing."""

    def play(self, script: WrittenScenario, stage: "Stage", lab: Lab) -> list[StepResult]:
        """One for each step. Raises Blocked or NotExercised."""

    def starters(self) -> Iterable[Table]:
        """Steps that reach the plugin, for a first scenario."""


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
