"""Scenarios as data: what happens in a session, and the world that it happens in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.repeats import Interest
from hookproof.hosts.command_hooks.supplied import Supplied
from hookproof.hosts.world import World
from hookproof.model.scenario import Event, Scenario
from hookproof.sandbox.layouts import Layout, Quirk


@dataclass(frozen=True)
class UserPermissions:
    preapproved: bool = False
    answer: str | None = None  # the user's reply to a prompt: "allow", or None where nobody is there
    deny_rule: str | None = None
    # Those of the project's settings. Without them, a guard is also tried on the calls that they deny.
    follows_rules: bool = False


@dataclass(frozen=True)
class HookWorld(World):
    layout: Layout = Layout.INSTALLED
    counts_programs: bool = False
    counts_bytes: bool = False
    session_id: str | None = None
    quirks: frozenset[Quirk] = frozenset()
    permissions: UserPermissions = UserPermissions()
    # Fixture files of fake MCP servers, by name. Where it is None, `mcp_tool` handlers are not run.
    mcp_fakes: Mapping[str, Path] | None = None
    user_config: Mapping[str, Any] = field(default_factory=dict)  # the plugin's options; None unsets one
    records_jq: bool = True  # two more processes for each call, and needed only to follow reads
    # Given the dispatcher and a hook's command, it gives that command back, or runs the hook in its own way.
    runner: Callable[[Any, Any], Any] | None = None
    earlier_turns: int = 0  # in the transcript of a scenario with a history, each with a tool call
    last_reply: str | None = None  # in that transcript
    # A timeout that is surely in the wrong unit is not enforced, since one contract reports it without a run.
    forgives_timeout_unit: bool = False
    truncates_input: bool = False  # hooks get only the first half of each event

    @property
    def options(self) -> list[tuple[str, str]]:
        layout = [("layout", str(self.layout))] if self.layout != Layout.INSTALLED else []
        return [*layout, *super().options, *(("quirk", str(quirk)) for quirk in sorted(self.quirks))]


@dataclass(frozen=True)
class Padded:
    """A long text, kept short until it is sent."""

    text: str
    length: int

    def __str__(self) -> str:
        return (self.text * (self.length // len(self.text) + 1))[: self.length]


@dataclass(frozen=True)
class ToolCall:
    """PreToolUse and all that follows it. The tool itself never runs."""

    tool: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    fails: bool = False
    inner: Sequence["ToolCall"] = ()  # the calls of the subagent that an Agent call starts
    probe: str = ""
    report: str | None = None  # that subagent's last message; without one, it repeats its prompt


@dataclass(frozen=True)
class SlashCommand:
    name: str  # as the host knows it, such as `plugin:review`
    arguments: str = ""
    scope: str = "plugin"  # or "project" or "user"


@dataclass(frozen=True)
class Turn:
    prompt: str | Padded
    calls: Sequence[ToolCall] = ()
    reply: str = "Done."
    probe: str = ""
    command: SlashCommand | None = None  # the one that the prompt names


@dataclass(frozen=True)
class Compaction:
    pass


@dataclass(frozen=True)
class Clear:
    pass


@dataclass(frozen=True)
class RunScript:
    """The agent's shell tool really runs this, in the project. No hook hears of it.

    The host's placeholders in it are filled in as text, so a space in the plugin's path splits unquoted ones.
    """

    command: str
    time_limit: float = 5.0  # seconds; a script may well start a server, and never end


@dataclass(frozen=True)
class SwitchSession:
    """The steps that follow happen in this session, which has its own id. The first is `main`."""

    name: str


Step = Event | ToolCall | Turn | Compaction | Clear | RunScript | SwitchSession


@dataclass(frozen=True)
class HookScenario(Scenario):
    steps: Sequence[Step]
    world: HookWorld = field(default_factory=HookWorld)
    has_history: bool = False  # it starts in mid-session, with a turn in the transcript
    http_handlers_succeed: bool = False  # their services are not the plugin's, whatever `world` says
    background_grace: float = 1.0  # seconds that leftover processes get when it ends
    may_skip_steps: bool = False  # otherwise a step that the real host cannot play raises NotExercised
    left_out: frozenset[Hook] = frozenset()
    interests: tuple[
        Interest, ...
    ] = ()  # a simulated host spares these handlers the inputs that they have had
    # Where set, the service answers well until the last step, and only this handler runs in that step.
    subject: Hook | None = None
    supplied: Supplied | None = None  # only a simulated host can play it

    @property
    def setting(self) -> str:
        return self.world.setting
