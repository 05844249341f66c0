"""A plugin as the host holds it after loading."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from shlex import join
from typing import Any, Literal

from hookproof.core.config import Config
from hookproof.core.results import Target
from hookproof.hosts.claude_code.facts import EVENTS, EventFacts
from hookproof.sandbox.files import Shipment
from hookproof.source.syntax import Script

Origin = Literal["plugin", "settings", "skill", "agent"]
Scope = Literal["plugin", "project", "user"]
Topic = Literal["manifest", "hooks", "frontmatter", "mcp", "misplaced", "ignored"]


@dataclass(frozen=True, eq=False)
class Handler:
    event: str
    matcher: str
    spec: Mapping[str, Any]
    origin: Origin
    file: str
    line: int
    matcher_line: int
    root: str | None  # where CLAUDE_PLUGIN_ROOT points, relative to the target; None where it is not set

    @property
    def facts(self) -> EventFacts:
        return EVENTS[self.event]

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
        declared = float(min(self.spec.get("timeout", self.facts.timeout), 1e9))
        capped = self.facts.caps_plugin_timeout and self.origin != "settings"
        return min(declared, self.facts.timeout) if capped else declared

    @property
    def command(self) -> str:
        """What it runs, on one line."""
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
        return Script(self.file, "bash", text, self.line, inline=True, one_line=True, under_sh=True)


@dataclass(frozen=True)
class McpServer:
    name: str
    spec: Mapping[str, Any]
    file: str
    line: int


@dataclass(frozen=True)
class Problem:
    """Something that the host refuses or ignores. `harmless` where the plugin may still work as meant."""

    topic: Topic
    message: str
    file: str
    line: int
    fix: str
    harmless: bool = False


@dataclass
class Plugin:
    target: Target
    shipment: Shipment
    config: Config
    scope: Scope
    name: str
    version: str = "1.0.0"
    loads: bool = True
    handlers: list[Handler] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    inspected: set[Topic] = field(default_factory=set)
    mcp_servers: list[McpServer] = field(default_factory=list)
    agents: list[str] = field(default_factory=list)  # as the host names them
    commands: list[str] = field(default_factory=list)  # skills too
    options: list[str] = field(default_factory=list)  # keys of userConfig
    option_defaults: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)  # from a settings file

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(self.shipment.files)

    def ships(self, path: str) -> bool:
        """Whether users get this file or folder."""
        if path == "." or path in self.files or any(file.startswith(f"{path}/") for file in self.files):
            return True
        return any(path.startswith(f"{file}/") and (self.target.root / path).exists() for file in self.files)

    def complain(
        self, topic: Topic, message: str, file: str, line: int, fix: str, *, harmless: bool = False
    ) -> None:
        self.problems.append(Problem(topic, message, file, line, fix, harmless))
