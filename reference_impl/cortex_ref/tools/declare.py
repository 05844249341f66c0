"""How a tool is declared: a function, whose docstring the model reads, and the schema of each argument."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import getdoc
from pathlib import Path
from typing import Any, Literal

from cortex_ref.memory import Store
from cortex_ref.memory.fields import Record
from cortex_ref.memory.ids import UUID_PATTERN
from cortex_ref.memory.sessions import DEFAULT_PROJECT

Schema = dict[str, Any]
Effect = Literal["reads", "adds", "replaces"]


@dataclass(frozen=True)
class ToolContext:
    """What a tool works on."""

    store: Store
    tools: tuple[str, ...]
    code_root: Path | None = None  # the only folder that a remote caller may have indexed


@dataclass(frozen=True)
class Argument:
    schema: Schema
    is_required: bool = False
    fields: "dict[str, Argument] | None" = None  # of an object
    names: Literal["id", "reference"] | None = None  # an observation, in the form that the mode uses
    lowered_to: int | None = None
    is_redacted: bool = True  # if not, the tool itself must redact what it stores of it

    def schema_for(self, public_ids: bool) -> Schema:
        id_schema = (
            {"type": "string", "pattern": UUID_PATTERN} if public_ids else {"type": "integer", "minimum": 1}
        )
        if self.names == "id":
            return id_schema | self.schema
        if self.names == "reference":
            key = Argument(id_schema | {"description": "Its id."}, is_required=True)
            return object_schema({reference_key(public_ids): key}, public_ids) | self.schema
        return object_schema(self.fields, public_ids) | self.schema if self.fields else self.schema


@dataclass(frozen=True)
class DeclaredTool:
    name: str
    description: str
    effect: Effect
    arguments: dict[str, Argument]
    run: Callable[[ToolContext, Record], object]  # gives text, or a value to be written as JSON


TOOLS: dict[str, DeclaredTool] = {}


def tool(
    effect: Effect, /, **arguments: Argument
) -> Callable[[Callable[[ToolContext, Record], object]], DeclaredTool]:
    def register(run: Callable[[ToolContext, Record], object]) -> DeclaredTool:
        name = f"cortex_{run.__name__}"
        TOOLS[name] = DeclaredTool(name, " ".join((getdoc(run) or "").split()), effect, arguments, run)
        return TOOLS[name]

    return register


def object_schema(arguments: dict[str, Argument], public_ids: bool) -> Schema:
    required = [name for name, argument in arguments.items() if argument.is_required]
    return {
        "type": "object",
        "properties": {name: argument.schema_for(public_ids) for name, argument in arguments.items()},
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def reference_key(public_ids: bool) -> str:
    return "public_id" if public_ids else "local_id"


def text(description: str, *, required: bool = False, **keywords: object) -> Argument:
    return Argument({"type": "string", "description": description, **keywords}, required)


def number(description: str, default: float, most: float) -> Argument:
    return Argument(
        {"type": "number", "description": description, "default": default, "minimum": 0, "maximum": most}
    )


def integer(description: str, default: int | None, most: int, least: int = 1) -> Argument:
    limits = {"minimum": least, "maximum": most, **({"default": default} if default else {})}
    return Argument({"type": "integer", "description": description, **limits})


def count(description: str, default: int, most: int) -> Argument:
    """How many to give back. A greater number is lowered, as in the HTTP API."""
    schema = {"type": "integer", "description": f"{description} At most {most}.", "minimum": 1}
    return Argument(schema | {"default": default}, lowered_to=most)


def flag(description: str) -> Argument:
    return Argument({"type": "boolean", "description": description, "default": False})


def observation_id(description: str, *, required: bool = True) -> Argument:
    return Argument({"description": description}, required, names="id")


ONE_PROJECT = text("The project's name.", default=DEFAULT_PROJECT)
ANY_PROJECT = text("The project's name. Leave it out for all projects.")
