"""The tables in the TOML files of a host's facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class EventFacts:
    """A table of events.toml. Claude Code's file explains the keys."""

    name: str
    role: str
    all_fields: Sequence[str]
    timeout: float
    nested_fields: Mapping[str, Sequence[str]]
    is_a_hook: bool = True
    fields: Sequence[str] = ()
    matches: str | None = None
    values: Sequence[str] = ()
    known_values: Sequence[str] = ()
    ignores_matcher: bool = False
    caps_plugin_timeout: bool = False
    plain: Sequence[str] = ()
    context: str | None = None
    message: str | None = None
    block: str | None = None
    reason: str | None = None
    reason_key: str = "reason"
    halt: str | None = None
    observed: bool = True
    from_types: bool = False
    guards: bool = False
    env_file: bool = False
    out_of_view: bool = False
    hides_errors: bool = False
    answers_the_host: bool = False
    needs_settings: bool = False
    forgives_missing_script: bool = False
    refused_types: Sequence[str] = ()

    @property
    def about_a_tool(self) -> bool:
        return self.matches == "tool_name"


@dataclass(frozen=True)
class ToolFacts:
    """A table of tools.toml."""

    role: str | None = None
    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    response: Sequence[str] | None = None
    sample: Mapping[str, Any] | None = None
    sample_response: Mapping[str, Any] | None = None

    @property
    def inputs(self) -> list[str]:
        return [*self.required, *self.optional]


@dataclass(frozen=True)
class HostVariables:
    """The names of the variables that a hook gets."""

    prefix: str
    root: str
    project: str
    data: str | None = None
    session: str | None = None
    sometimes: Sequence[str] = ()  # folders that only some users' hooks are told of

    @property
    def in_braces(self) -> str:
        """The plugin's root, as a command names it."""
        return f"${{{self.root}}}"

    @property
    def placeholders(self) -> list[str]:
        return [name for name in (self.root, self.data, self.project) if name]


@dataclass(frozen=True)
class HostFolders:
    """From the user's home folder."""

    own: str
    plugins: str
    data: str  # with {name} for the plugin's
    transcripts: str


@dataclass(frozen=True)
class ScriptFacts:
    """How a plugin's own scripts are run. Claude Code's host.toml explains the keys."""

    session_placeholder: str | None = None
    skill_placeholder: str | None = None
    programs: str | None = None


@dataclass(frozen=True)
class Advice:
    """Fixes that depend on the format of an answer."""

    context: str  # with <event> for the event's name
    block: str = "exit 2, with the reason on stderr"
    lost_block: str = "write the reason to stderr and exit 2, from the script itself and not from a subshell"
