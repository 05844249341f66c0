"""A command or a use of a file, apart from the tool that a host has for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from hookproof.source.shell import BUILTINS, command_script

ActKind = Literal["run", "read", "search", "write", "edit", "patch"]
PROJECT = "<project>/"
_SAME_IN_A_SUBSHELL = ("echo", "printf", "kill")


@dataclass(frozen=True)
class Act:
    kind: ActKind
    text: str  # the command, or the path as it is sent
    how: str = field(default="", compare=False)  # what sets this spelling apart, for messages

    @property
    def program(self) -> str:
        return self.text.partition(" ")[0] if self.kind == "run" else ""

    @property
    def is_shell(self) -> bool:
        """It is a command, and parses."""
        return self.kind == "run" and not command_script(self.text).root.has_error

    @property
    def is_one_program(self) -> bool:
        """With no redirect, pipe, assignment or second command, so that another program can start it."""
        if not self.is_shell or self.program in BUILTINS:
            return False
        root = command_script(self.text).root
        parts = [part.type for node in root.children for part in node.children]
        is_plain = [node.type for node in root.children] == ["command"] and parts[0] == "command_name"
        return is_plain and not any(part.endswith("redirect") for part in parts)

    @property
    def fits_a_subshell(self) -> bool:
        return self.is_shell and (self.program not in BUILTINS or self.program in _SAME_IN_A_SUBSHELL)


@dataclass(frozen=True)
class ActTool:
    name: str
    argument: str  # the one that takes the command or the path
    others: Mapping[str, Any] = field(default_factory=dict)
    form: str = "{}"  # of that argument


@dataclass(frozen=True)
class ActTools:
    """A host's tool for each kind of act that it has one for."""

    by_kind: Mapping[ActKind, ActTool]
    resolves_paths: bool  # a hook sees every spelling of a path as the same absolute one

    def call_for(self, act: Act) -> tuple[str, dict[str, Any]]:
        tool = self.by_kind[act.kind]
        return tool.name, {**tool.others, tool.argument: tool.form.format(act.text)}

    def act_of(self, name: str, arguments: Mapping[str, Any]) -> Act | None:
        for kind, tool in self.by_kind.items():
            text = arguments.get(tool.argument)
            if tool.name == name and tool.form == "{}" and isinstance(text, str) and text.strip():
                return Act(kind, text)
        return None

    def shown(self, act: Act) -> str:
        """On one line."""
        text = act.text.replace("\n", "\\n")
        quoted = f"`` {text} ``" if "`" in text else f"`{text}`"
        return quoted if act.kind == "run" else f"{self.by_kind[act.kind].name} on {quoted}"


def in_project(path: str) -> str:
    return path if path.startswith(("/", "~", PROJECT)) else PROJECT + re.sub(r"^(\./)+", "", path)
