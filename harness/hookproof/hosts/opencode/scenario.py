"""Scenarios as data: what the user and the model do, and the world that they do it in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from hookproof.hosts.world import World
from hookproof.model.scenario import Scenario

MAIN = "main"
IMAGE = {
    "type": "file",
    "mime": "image/png",
    "filename": "a.png",
    "url": "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
}


@dataclass(frozen=True)
class OpenCodeWorld(World):
    """`{bin}` in a value of `env` is the folder of the fake programs."""

    spaced: bool = True  # the paths of the plugin and the project hold a space
    taken_ports: Sequence[int] = ()  # as by the same plugin in another project
    made_up: Mapping[str, str] = field(default_factory=dict)  # variables without which it does not load
    mcp_servers: Mapping[str, Sequence[str]] = field(default_factory=dict)  # commands that `config` lists
    providers: Sequence[str] = ()  # made-up entries of the host's catalogue of model providers
    credential: str | None = None  # the user is signed in to them: `api` or `oauth`
    other_projects: Sequence[str] = ()  # folders, from the home folder
    slow: Literal["requests", "files", None] = None  # each takes a moment, on the clock that skips

    @property
    def options(self) -> list[tuple[str, str]]:
        return [*([] if self.spaced else [("layout", "no-space")]), *super().options]

    @property
    def arguments(self) -> list[str]:
        made_up = [word for name, value in self.made_up.items() for word in ("--env", f"{name}={value}")]
        return [*super().arguments, *made_up]


@dataclass(frozen=True)
class ToolCall:
    """The recorded call of a tool, with some arguments replaced. Any other name is an MCP tool."""

    tool: str
    args: Mapping[str, Any] = field(default_factory=dict)
    result: str | None = None  # for `task`, the sub-agent's answer
    variant: str = ""
    fails: bool = False
    asks: bool = False  # the user is asked for permission, and gives it
    inner: Sequence["ToolCall"] = ()  # the sub-agent's calls
    joins: bool = False  # the model makes it in one reply with the call before, so both run at once


@dataclass(frozen=True)
class Open:
    session: str = MAIN
    title: str | None = None  # without one, the first prompt makes a title request
    resumed: bool = False  # it began before the host did, so no event announces it
    id: str | None = None  # the real host chooses its own


@dataclass(frozen=True)
class Turn:
    parts: Sequence[str | Mapping[str, Any]]
    calls: Sequence[ToolCall] = ()
    session: str = MAIN
    reply: str = "Done."
    command: str | None = None  # a made-up slash command, whose text is `parts`
    arguments: str | None = None  # with them, it is one of the plugin's or the project's instead
    overflows: bool = False  # the context fills up, so the host compacts by itself
    fails: bool = False  # the provider gives an error
    last: bool = False  # `opencode run`: the host exits as soon as the turn ends


@dataclass(frozen=True)
class Compact:
    session: str = MAIN


@dataclass(frozen=True)
class Delete:
    session: str = MAIN


@dataclass(frozen=True)
class Publish:
    """One recorded event, alone."""

    type: str
    session: str = MAIN


@dataclass(frozen=True)
class OwnTools:
    """The model calls each tool that the plugin registers, with arguments made from its schema."""

    session: str = MAIN


@dataclass(frozen=True)
class EnterProject:
    """The same process opens another project, or comes back to one."""

    folder: str  # from the home folder


@dataclass(frozen=True)
class LogIn:
    """The user lists the ways to log in, and tries each of the plugin's that uses OAuth."""


@dataclass(frozen=True)
class Wait:
    seconds: float


@dataclass(frozen=True)
class RunScript:
    """The agent's shell really runs this, in the project. No hook hears of it."""

    command: str
    time_limit: float


@dataclass(frozen=True)
class Exit:
    pass


@dataclass(frozen=True)
class Gone:
    """After `Exit`, when the real process would end. This one goes on, to show what is lost."""


Step = (
    Open
    | Turn
    | Compact
    | Delete
    | Publish
    | OwnTools
    | EnterProject
    | LogIn
    | Wait
    | RunScript
    | Exit
    | Gone
)


@dataclass(frozen=True)
class Focus:
    """One hook call whose arguments are shown, with some fields replaced."""

    hook: str
    about: str  # the tool or event type, if any
    step: int
    fields: Sequence[tuple[Sequence[str], Any]] = ()


@dataclass(frozen=True)
class SuppliedField:
    """A field that the host never sends, given to a hook all the same."""

    hook: str
    path: Sequence[str]
    source: Sequence[str] = ()  # the field whose value it gets; without one, a made-up text


@dataclass(frozen=True)
class OpenCodeScenario(Scenario):
    steps: Sequence[Step]
    world: OpenCodeWorld = field(default_factory=OpenCodeWorld)
    focuses: Sequence[Focus] = ()
    supplied: Sequence[SuppliedField] = ()
    runs_own_tools: bool = True  # a plugin's tool with a built-in's name runs in its place
    keeps_files: bool = False  # the trace holds what the plugin wrote
    one_at_a_time: bool = False  # unlike the host, each hook call waits for the one before it

    @property
    def setting(self) -> str:
        return self.world.setting
