"""A plugin as the host holds it after loading."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from shlex import join
from typing import Any, Literal, Self

from hookproof.common.documents import Pointer
from hookproof.common.lazy import lazy
from hookproof.engine.config import Config, read_config
from hookproof.hosts.command_hooks.fact_tables import EventFacts
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.packages import has_lockfile, packages_of, places_in
from hookproof.model.edit import Edits
from hookproof.model.outcome import PermissionRule
from hookproof.model.results import Target, UntestedPart
from hookproof.model.trace import Handler
from hookproof.sandbox.files import Shipment, find_shipment
from hookproof.sandbox.npm_packages import Packages
from hookproof.source.editor import Editor
from hookproof.source.reach import Code
from hookproof.source.shell import command_script
from hookproof.source.syntax import Script

Origin = Literal["plugin", "settings", "skill", "agent"]
Scope = Literal["plugin", "project", "user"]
Topic = Literal["manifest", "hooks", "frontmatter", "mcp", "misplaced", "ignored"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Hook(Handler):
    command: str = field(init=False)
    event: str
    matcher: str
    spec: Mapping[
        str, Any
    ]  # with Claude Code's keys and units, and `cwd` and `env`; none that the host ignores
    origin: Origin = "plugin"
    file: str = field()
    line: int = field()
    matcher_line: int
    key_lines: Mapping[Pointer, int] = field(default_factory=dict, repr=False)  # of the parts of `spec`
    is_for_others_too: bool = False  # another host reads this declaration as well
    root: str | None = "."  # where the plugin's root variable points, from the target; None if unset
    host_facts: HostFacts = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "command", self._command())

    @property
    def facts(self) -> EventFacts:
        return self.host_facts.events[self.event]

    @property
    def role(self) -> str:
        return self.facts.role

    def line_of(self, *pointer: str | int) -> int:
        return self.key_lines.get(pointer, self.line)

    def matches(self, value: str) -> bool:
        return self.host_facts.matches(self.matcher, value, self.facts)

    @property
    def starts_in_plugin(self) -> bool:
        return self.origin == "plugin" and self.host_facts.launch.in_plugin_folder and "cwd" not in self.spec

    @property
    def type(self) -> str:
        return str(self.spec["type"])

    @property
    def exec_form(self) -> bool:
        return "args" in self.spec

    @property
    def condition(self) -> str:
        return str(self.spec.get("if", ""))

    @property
    def is_async(self) -> bool:
        return self.type == "command" and bool(self.spec.get("async") or self.spec.get("asyncRewake"))

    @property
    def timeout(self) -> float:
        declared = float(min(self.spec.get("timeout", self.facts.timeout), self.facts.longest_timeout))
        capped = self.facts.caps_plugin_timeout and self.origin != "settings"
        return min(declared, self.facts.timeout) if capped else declared

    @property
    def has_timeout_in_seconds(self) -> bool:
        """So it seems, on a host that reads milliseconds."""
        return self.host_facts.launch.timeout_unit < 1 and self.timeout < 1

    def _command(self) -> str:
        if self.type == "command":
            return (
                join([self.spec["command"], *self.spec["args"]])
                if self.exec_form
                else str(self.spec["command"])
            )
        if self.type == "mcp_tool":
            return f"{self.spec['server']} {self.spec['tool']}"
        return str(self.spec["url" if self.type == "http" else "prompt"])

    @cached_property
    def script(self) -> Script:
        is_shell = self.type == "command" and self.spec.get("shell") != "powershell"
        text = self.command if is_shell else ""
        return Script(
            self.file,
            "bash",
            text,
            self.line,
            inline=True,
            one_line=True,
            under_sh=self.host_facts.launch.is_sh,
        )


@dataclass(frozen=True)
class McpServer:
    name: str
    spec: Mapping[str, Any]
    file: str
    line: int


@dataclass(frozen=True)
class LoadProblem:
    """Something that the host refuses or ignores. `harmless` where the plugin may still work as meant."""

    topic: Topic
    message: str
    file: str
    line: int
    fix: str
    harmless: bool = False
    group: str | None = None  # the same for problems with one cause
    edits: Edits = ()


@dataclass
class LoadedPlugin:
    target: Target
    shipment: Shipment
    config: Config
    scope: Scope
    name: str
    facts: HostFacts
    version: str = "1.0.0"
    loads: bool = True
    handlers: list[Hook] = field(default_factory=list)
    problems: list[LoadProblem] = field(default_factory=list)
    inspected: set[Topic] = field(default_factory=set)
    mcp_servers: list[McpServer] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)  # as the host names them
    commands: list[str] = field(default_factory=list)  # skills too
    command_files: list[str] = field(default_factory=list)  # their Markdown
    options: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # as `userConfig` declares them
    module: str | None = None  # the file of its hook module
    has_dependencies: bool = False  # on other plugins
    not_run: list[UntestedPart] = field(default_factory=list)  # components that are only read
    env: dict[str, str] = field(default_factory=dict)  # from a settings file
    rules: list[PermissionRule] = field(default_factory=list)  # from a settings file

    @classmethod
    def empty(cls, target: Target, facts: HostFacts) -> Self:
        """The files of a plugin's folder, for a loader to add handlers and problems to."""
        shipment = find_shipment(target.root, packages_apart=True)
        return cls(target, shipment, read_config(target.root), "plugin", target.root.name, facts)

    def add_command(self, event: str, command: str, file: str, line: int, matcher: str = "") -> None:
        self.inspected.add("hooks")
        spec = {"type": "command", "command": command}
        self.handlers.append(
            Hook(
                event=event,
                matcher=matcher,
                spec=spec,
                file=file,
                line=line,
                matcher_line=line,
                host_facts=self.facts,
            )
        )

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.shipment.files)

    @property
    def noun(self) -> str:
        """What a message calls it."""
        return "home folder" if self.scope == "user" else self.scope

    @property
    def sets_itself_up(self) -> bool:
        """Whether a hook may install what the plugin does not ship."""
        return any(handler.role in ("SessionStart", "Setup") for handler in self.handlers)

    @property
    def gets_packages(self) -> bool:
        """Whether what package.json lists is there for users. A project's own developers install it."""
        return self.scope != "plugin" or has_lockfile(self.target.root)

    @lazy
    def packages(self) -> Packages:
        return packages_of(self.shipment, or_prepared=self.gets_packages)

    @lazy
    def package_places(self) -> dict[str, Path]:
        return places_in(self.shipment.root, self.packages)

    @lazy
    def code(self) -> Code:
        return Code(self.shipment, starts_under_sh=self.facts.launch.is_sh)

    @lazy
    def scripts(self) -> list[Script]:
        """The commands of its hooks and servers, and the scripts that they reach."""
        specs = (server.spec for server in self.mcp_servers if "command" in server.spec)
        commands = [command_script(join([spec["command"], *spec.get("args", ())])) for spec in specs]
        commands += (handler.script for handler in self.handlers)
        return list(dict.fromkeys(s for command in commands for s in self.code.reachable_from(command)))

    @lazy
    def text(self) -> str:
        return "\n".join(script.text for script in self.scripts)

    def ships(self, path: str) -> bool:
        """Whether users get this file or folder."""
        names = (*self.files, *self.package_places, *self.shipment.unreadable)
        if path == "." or path in names or any(name.startswith(f"{path}/") for name in names):
            return True
        return any(path.startswith(f"{name}/") for name in names) and os.path.exists(self.real_path(path))

    def real_path(self, path: str) -> Path:
        """Where a shipped file lies: in the checkout, or among the prepared packages."""
        inside = (
            real / path[len(n) + 1 :]
            for n, real in self.package_places.items()
            if f"{path}/".startswith(f"{n}/")
        )
        return next(inside, self.target.root / path)

    def editor(self, file: str) -> Editor:
        return Editor(self.target.root, file)

    def complain(
        self,
        topic: Topic,
        message: str,
        file: str,
        line: int,
        fix: str,
        *,
        harmless: bool = False,
        group: str | None = None,
        edits: Edits = (),
    ) -> None:
        self.problems.append(LoadProblem(topic, message, file, line, fix, harmless, group, edits))
