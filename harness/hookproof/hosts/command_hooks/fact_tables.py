"""The tables in the TOML files of a host's facts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

Value = TypeVar("Value")


def respelled(key: str, names: Mapping[str, str]) -> str:
    """A dotted key under other names: as a whole, or else by its first part."""
    head, dot, rest = key.partition(".")
    return names.get(key) or names.get(head, head) + dot + rest


@dataclass(frozen=True)
class EventFacts:
    """A table of events.toml. Claude Code's file explains the keys that have no comment here."""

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
    matcher_kind: str = "names-or-regex"  # see matchers.py
    longest_timeout: float = 1e9
    fails_closed: str | None = None  # what a command that cannot start does there, such as "denies the tool"
    halts_at_once: bool = False  # `continue: false` keeps the tool from running
    keeps_context: bool = False  # of a blocked prompt, which the model then gets with the next one
    replaces_result: bool = False  # the reason for a block takes the place of the tool's result
    # For a host's second dialect: how this event's payloads spell the host's usual fields and tools.
    field_spelling: Mapping[str, str] = field(default_factory=dict)
    tool_spelling: Mapping[str, str] = field(default_factory=dict)

    @property
    def about_a_tool(self) -> bool:
        return self.matches == "tool_name"

    def spelled(self, key: str) -> str:
        return respelled(key, self.field_spelling)

    def usual(self, key: str) -> str:
        """The reverse of `spelled`."""
        return respelled(key, {own: usual for usual, own in self.field_spelling.items()})

    def sendable(self, fields: Mapping[str, Value]) -> dict[str, Value]:
        """Without those that this event never has."""
        return {k: v for k, v in fields.items() if self.spelled(k).partition(".")[0] in self.all_fields}

    def value_in(self, payload: Mapping[str, Any], key: str) -> Any:
        """A top-level field by its usual name, or None."""
        return payload.get(self.spelled(key))

    def tool_in(self, payload: Mapping[str, Any]) -> str | None:
        """By its usual name."""
        sent = self.value_in(payload, "tool_name")
        return next((tool for tool, own in reversed([*self.tool_spelling.items()]) if own == sent), sent)


@dataclass(frozen=True)
class ToolFacts:
    """A table of tools.toml."""

    role: str | None = None
    other_roles: Sequence[str] = ()
    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    field_names: Mapping[str, str] = field(default_factory=dict)  # beside those in host.toml
    made_from: Sequence[str] = ()  # shared fields that a step may give, and that `as_sent` makes its input of
    response: Sequence[str] | None = None
    sample: Mapping[str, Any] | None = None
    sample_response: Mapping[str, Any] | None = None

    @property
    def inputs(self) -> list[str]:
        return [*self.required, *self.optional]


@dataclass(frozen=True)
class HostVariables:
    """The names under which a hook learns of its folders and its session."""

    prefix: str
    root: str
    project: str | None = None
    data: str | None = None
    session: str | None = None
    hooks_folder: str | None = None  # that of the file which declares the hook
    sometimes: Sequence[str] = ()  # folders that only some users' hooks are told of
    twins: Mapping[str, str] = field(default_factory=dict)  # other names, each with the one that it repeats
    replaced: Sequence[str] = ()  # in a plugin's command, ${NAME} is replaced as text, even in single quotes
    text_only: Sequence[str] = ()  # those of them that are no variables
    quoted: Sequence[str] = ()  # in any command, $NAME is replaced by its value in the shell's quotes

    @property
    def in_braces(self) -> str:
        """The plugin's root, as a command names it."""
        return f"${{{self.root}}}"

    @property
    def project_folder(self) -> str:
        """As a command should name it, inside double quotes."""
        if not self.project:
            return "$(git rev-parse --show-toplevel)"
        return f"${{{self.project}}}" if self.project in self.quoted else f"${self.project}"

    @property
    def placeholders(self) -> list[str]:
        return [name for name in (self.root, self.data, self.project) if name]

    def named(self, **values: Value | None) -> dict[str, Value]:
        """By each of its names, such as for `root=` or `project=`. Without those that are None."""
        own = {getattr(self, key): value for key, value in values.items() if value is not None}
        own.pop(None, None)
        return own | {twin: own[name] for twin, name in self.twins.items() if name in own}


@dataclass(frozen=True)
class LaunchFacts:
    """How the host starts commands. The defaults are Claude Code's."""

    shell: str = "/bin/sh"
    has_pipes: bool = False  # or else sockets, on which /dev/stdin does not open
    ends_input_with_newline: bool = True
    in_plugin_folder: bool = False  # a plugin's hooks start there, and not in the session's folder
    follows_cd: bool = True  # the session's folder changes when the agent runs `cd`
    one_at_a_time: bool = False  # and none after a guard has denied
    runs_duplicates: bool = False
    keeps_declared_order: bool = False  # of the answers, whichever hook ends first
    waits_for_children: bool = False  # that hold a hook's output open
    makes_data_folder: bool = True
    makes_paths_absolute: bool = True  # in a tool's input
    timeout_unit: float = 1  # in seconds
    has_async: bool = True
    has_conditions: bool = True  # `if` in a handler

    @property
    def is_sh(self) -> bool:
        return self.shell == "/bin/sh"


@dataclass(frozen=True)
class HooksFileFacts:
    """The keys of a handler, for hooks_file.py."""

    command_keys: Sequence[str] = ("command",)  # the first that is there counts
    timeout_keys: Sequence[str] = ("timeout",)
    kept_keys: Sequence[str] = ()  # others that have an effect
    ignored_keys: Sequence[str] = ("args", "if", "async")  # Claude Code's
    takes_bare_handlers: bool = False  # with no group around them


@dataclass(frozen=True)
class HostFolders:
    """From the user's home folder."""

    own: str
    plugins: str
    data: str  # with {name} for the plugin's
    transcripts: str
    transcript: str = ""  # as in the recordings
    settings: Sequence[str] = ()  # JSON files, also from the project's folder


@dataclass(frozen=True)
class ScriptFacts:
    """How a plugin's own scripts are run. Claude Code's host.toml explains the keys."""

    session_placeholder: str | None = None
    skill_placeholder: str | None = None
    programs: str | None = None
    host_program: str | None = None


@dataclass(frozen=True)
class Advice:
    """Fixes that depend on the format of an answer."""

    context: str  # with <event> for the event's name
    block: str = "exit 2, with the reason on stderr"
    lost_block: str = "write the reason to stderr and exit 2, from the script itself and not from a subshell"
    verdict: str = "use `hookSpecificOutput.permissionDecision`, with allow, deny or ask"
    permission: str = 'answer with "decision": {"behavior": "allow" or "deny"}, inside `hookSpecificOutput`'
    reason: str = "write the reason to stderr"  # for a block by exit code
