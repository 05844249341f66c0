"""Fakes with a state, such as `service: cortex`. A package registers each under `hookproof.services`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Protocol

from hookproof.fakes.http import Reply
from hookproof.model.activity import Request

Record = Mapping[str, Any]
Stored = Mapping[str, Sequence[Record]]  # by the kind of record, oldest first


class RunningService(Protocol):
    """One play's own. It is asked one thing at a time."""

    env: dict[str, str]  # what the plugin needs in order to use it
    ports: list[int]  # where it listens, for clients that cannot be steered

    def reply(self, request: Request, elapsed: float) -> Reply | None:
        """None for a request to another service. `elapsed` is the seconds that the scenario has waited."""

    def stored(self) -> Stored:
        """What it holds now, less what it was seeded with."""


@dataclass(frozen=True)
class NamedService:
    settings: Mapping[str, Any]  # a JSON Schema for each key beside `name`
    records: Mapping[str, Collection[str]]  # each kind that it stores, with its fields
    # Given the settings and the world's `env`. Raises UsageError for settings that it cannot take.
    start: Callable[[Mapping[str, Any], Mapping[str, str]], RunningService]
    programs: Sequence[str] = ()  # these are faked too, and say nothing


@cache
def installed_services() -> dict[str, NamedService]:
    return {point.name: point.load() for point in entry_points(group="hookproof.services")}


def spec_of(world: Mapping[str, Any]) -> Mapping[str, Any]:
    """The world's `service` in its long form."""
    spec = world.get("service")
    return spec if isinstance(spec, dict) else {"name": spec}


def named_in(world: Mapping[str, Any]) -> NamedService | None:
    return installed_services().get(spec_of(world)["name"]) if "service" in world else None


def programs_in(world: Mapping[str, Any]) -> dict[str, Any]:
    """The world's `binaries`, and those that come with its service."""
    service = named_in(world)
    return {**dict.fromkeys(service.programs if service else (), ""), **world.get("binaries", {})}
