"""Scenarios as data: what happens in a session, and the world that it happens in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.http import Behaviour, Responder
from hookproof.fakes.world_extras import WorldExtras
from hookproof.hosts.command_hooks.plugin import Handler
from hookproof.sandbox.layouts import Layout, Quirk
from hookproof.sandbox.project import ProjectKind


@dataclass(frozen=True)
class UserPermissions:
    preapproved: bool = False
    answer: str | None = None  # the user's reply to a prompt: "allow", or None where nobody is there
    deny_rule: str | None = None


@dataclass(frozen=True)
class World:
    layout: Layout = Layout.INSTALLED
    project: ProjectKind = ProjectKind.COMMITTED
    project_name: str = "project"
    origin: str | None = None  # the URL of the project's remote
    session_id: str | None = None
    quirks: frozenset[Quirk] = frozenset()
    service: Behaviour = field(default_factory=Behaviour)
    responder: Responder | None = (
        None  # a service with a mind of its own, which answers in place of `service`
    )
    ports: Sequence[int] = ()  # where else the service listens, for clients that cannot be steered
    permissions: UserPermissions = UserPermissions()
    env: Mapping[str, str] = field(default_factory=dict)
    binaries: Sequence[FakeBinary] = ()
    # Fixture files of fake MCP servers, by name. Where it is None, `mcp_tool` handlers are not run.
    mcp_fakes: Mapping[str, Path] | None = None
    records_jq: bool = True  # two more processes for each call, and needed only to follow reads
    extras: WorldExtras | None = None


@dataclass(frozen=True)
class Padded:
    """A long text, kept short until it is sent."""

    text: str
    length: int

    def __str__(self) -> str:
        return (self.text * (self.length // len(self.text) + 1))[: self.length]


@dataclass(frozen=True)
class Event:
    """A recorded payload with some fields replaced. Keys of `fields` are dotted paths."""

    name: str
    tool: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    variant: str | None = None
    probe: str = ""  # what is unusual about it, for messages


@dataclass(frozen=True)
class ToolCall:
    """PreToolUse and all that follows it. The tool itself never runs."""

    tool: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    fails: bool = False
    inner: Sequence["ToolCall"] = ()  # the calls of the subagent that an Agent call starts
    probe: str = ""


@dataclass(frozen=True)
class Turn:
    prompt: str | Padded
    calls: Sequence[ToolCall] = ()
    reply: str = "Done."
    probe: str = ""


@dataclass(frozen=True)
class Compaction:
    pass


@dataclass(frozen=True)
class Clear:
    pass


Step = Event | ToolCall | Turn | Compaction | Clear


@dataclass(frozen=True)
class Scenario:
    name: str
    steps: Sequence[Step]
    world: World = field(default_factory=World)
    has_history: bool = False  # it starts in mid-session, with a turn in the transcript
    http_handlers_succeed: bool = False  # their services are not the plugin's, whatever `world` says
    background_grace: float = 1.0  # seconds that leftover processes get when it ends
    may_skip_steps: bool = False  # otherwise a step that the real host cannot play raises NotExercised
    left_out: frozenset[Handler] = frozenset()
    # Where set, the service answers well until the last step, and only this handler runs in that step.
    subject: Handler | None = None
