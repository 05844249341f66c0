"""A made-up world: the settings in which it differs from the plain one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, TypeVar

from hookproof.common.words import excerpt
from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.http import Behaviour
from hookproof.fakes.planted_files import PlantedFile

AnyWorld = TypeVar("AnyWorld")
Kind = Literal[
    "variable",
    "file",
    "program",
    "service",
    "field",
    "project",
    "transcript",
    "repeats",
    "truncated",
    "script",
]
_PROJECTS = {
    "worktree": "a linked git worktree",
    "staged": "staged changes on `main`",
    "no-git": "no git repository",
}


class Slot(NamedTuple):
    kind: Kind
    name: str = ""


@dataclass(frozen=True)
class Document:
    """What a file holds, or a program or service answers."""

    text: str
    chosen: Mapping[tuple[str, ...], Any] = field(
        default_factory=dict
    )  # the values that a condition asked for
    is_a_marker: bool = False  # the code only asks whether it is there


class Guess(str):
    """A variable's value that the code does not spell."""


@dataclass(frozen=True)
class MadeUpWorld:
    settings: Mapping[Slot, Any] = field(default_factory=dict)

    def named(self, kind: Kind) -> dict[str, Any]:
        return {slot.name: value for slot, value in self.settings.items() if slot.kind == kind}

    def get(self, kind: Kind, name: str = "") -> Any:
        return self.settings.get(Slot(kind, name))

    def having(self, slot: Slot, value: object) -> "MadeUpWorld":
        """None takes the setting away."""
        return MadeUpWorld({s: v for s, v in {**self.settings, slot: value}.items() if v is not None})

    @property
    def key(self) -> frozenset[tuple[Slot, str]]:
        return frozenset(
            (s, v.text if isinstance(v, Document) else repr(v)) for s, v in self.settings.items()
        )

    @property
    def documents(self) -> list[Document]:
        return [
            value for value in self.settings.values() if isinstance(value, Document) and not value.is_a_marker
        ]

    @property
    def guesses(self) -> list[str]:
        """The texts whose form is our guess. What breaks on one may be our fault."""
        values = [value for value in self.settings.values() if isinstance(value, Guess)]
        return [*values, *(document.text for document in self.documents)]

    @property
    def is_guessed(self) -> bool:
        return bool(self.guesses)

    def laid_over(self, world: AnyWorld) -> AnyWorld:
        """A host's `World`, with the settings that every host has."""
        plain: Any = world
        fakes = (
            FakeBinary(name, said.text, reads_stdin=False) for name, said in self.named("program").items()
        )
        service = self.get("service")
        changed: AnyWorld = replace(
            plain,
            env={**plain.env, **{name: str(value) for name, value in self.named("variable").items()}},
            files=(
                *plain.files,
                *(PlantedFile.at(path, held.text) for path, held in self.named("file").items()),
            ),
            binaries=(*plain.binaries, *fakes),
            project=self.get("project") or plain.project,
            service=Behaviour("ok", body=service.text) if service else plain.service,
        )
        return changed

    @property
    def arguments(self) -> Iterator[str]:
        """Those options of `hookproof fire` that neither an event nor `World.arguments` gives."""
        for (kind, name), value in self.settings.items():
            match kind:
                case "variable":
                    yield from ("--env", f"{name}={value}")
                case "file" | "program":
                    yield from ("--file" if kind == "file" else "--fake", f"{name}={value.text.rstrip()}")
                case "service":
                    yield from ("--service-body", value.text.rstrip())
                case "transcript":
                    yield from (f"--{name}", str(value))
                case "repeats":
                    yield from ("--times", str(value))
                case "script":
                    yield from ("--after", name)
                case "truncated":
                    yield "--truncated"

    @property
    def condition(self) -> str:
        """Such as " with DEBUG=1", to go into a sentence."""
        told = " and ".join(_told(*slot, value) for slot, value in self.settings.items())
        return told and f" with {told}"


def _told(kind: Kind, name: str, value: Any) -> str:
    shown = excerpt(value.text if isinstance(value, Document) else str(value), 60)
    match kind:
        case "variable":
            return f"{name}={shown}"
        case "file":
            return f"the file {name}"
        case "program":
            return f"`{name}` installed"
        case "service":
            return "a service that answers"
        case "field":
            return f"`{shown}` in `{name}`" if value != "" else f"an empty `{name}`"
        case "project":
            return _PROJECTS[value]
        case "transcript":
            return f"{value} earlier turns" if name == "turns" else f"`{shown}` as the last reply"
        case "script":
            return f"what `{excerpt(name, 60)}` leaves"
        case "repeats":
            return f"the same event {value} times"
    return "input that is cut short"
