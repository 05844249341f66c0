"""The files that a handler's shell code runs or reads, and where each would be found."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.source.paths import ScriptPaths
from hookproof.source.shell import SimpleCommand, Word, commands
from hookproof.source.syntax import Script, ancestors, text

INSTALL, PROJECT = "<plugin>", "<project>"
Role = Literal["executed", "interpreted", "read"]
Base = Literal["install", "project", "relative", "absolute"]


@dataclass(frozen=True)
class Reference:
    handler: Hook
    script: Script
    line: int
    written: str
    role: Role
    base: Base
    path: str  # from its base
    optional: bool  # the script tests for it, or has another way
    interpreter: str
    node: Node


def paths_in(host: HookHost, handler: Hook, script: Script) -> ScriptPaths:
    scope, names = host.plugin.scope, host.facts.variables
    root = None if handler.root is None else posixpath.join(INSTALL, handler.root)
    anchors = names.named(root=root, project=INSTALL if scope == "project" else PROJECT)
    anchors["HOME"] = INSTALL if scope == "user" else "<home>"
    return ScriptPaths(script, anchors, None if script.inline else f"{INSTALL}/{script.file}")


def unquoted_paths(host: HookHost, handler: Hook, script: Script) -> Iterator[Node]:
    """Expansions of the plugin's own path that the shell splits at a space."""
    quoted = [f"${name}" for name in host.facts.variables.quoted if script is handler.script]
    return (n for n in paths_in(host, handler, script).unquoted(INSTALL) if text(n).strip() not in quoted)


def quoted_twice(handler: Hook) -> list[str]:
    """The names that the host replaces by quoted text, where they stand in double quotes already."""
    inside = (n for n in handler.script.nodes("simple_expansion") if n.parent and n.parent.type == "string")
    names = dict.fromkeys(text(node).strip().removeprefix("$") for node in inside)
    return [name for name in names if name in handler.host_facts.variables.quoted]


def references(host: HookHost, handler: Hook) -> Iterator[Reference]:
    scripts = [script for script in host.scripts[handler] if script.language == "bash"]
    moving = [script for script in scripts if any(c.name in ("cd", "pushd") for c in commands(script))]
    for script in scripts:
        # The command line finds its script before that script can move.
        changes_folder = script in moving if script is handler.script else bool(moving)
        paths = paths_in(host, handler, script)
        for command in commands(script):
            for word, role in _file_words(command):
                resolved = paths.resolve(word.node)
                if script is handler.script and (handler.exec_form or host.facts.variables.replaced):
                    resolved = _with_placeholders(host, handler, resolved)
                if host.plugin.scope == "user":
                    resolved = re.sub(r"^~(?=/)", INSTALL, resolved)
                if _place(resolved) == ("relative", posixpath.normpath(resolved)) and not changes_folder:
                    resolved = _from_where_it_starts(host, handler, resolved, role)
                if (place := _place(resolved)) and not (place[0] == "relative" and changes_folder):
                    optional = _is_optional(script, command, word, place[1])
                    interpreter = command.name if role == "interpreted" else ""
                    line = script.line(word.node)
                    yield Reference(
                        handler, script, line, word.text, role, *place, optional, interpreter, word.node
                    )


def _with_placeholders(host: HookHost, handler: Hook, word: str) -> str:
    root = posixpath.join(INSTALL, handler.root or "")
    project = INSTALL if host.plugin.scope == "project" else PROJECT
    for name, folder in host.facts.variables.named(root=root, project=project).items():
        word = word.replace(f"${{{name}}}", folder)
    return word


def _from_where_it_starts(host: HookHost, handler: Hook, path: str, role: Role) -> str:
    """A relative path, where the host starts the hook among its own files every time."""
    is_in_its_project = host.plugin.scope == "project" and not host.facts.launch.follows_cd
    if "cwd" in handler.spec:
        path = posixpath.join(_with_placeholders(host, handler, handler.spec["cwd"]), path)
    is_fixed = (handler.starts_in_plugin or is_in_its_project) and path[0] not in "</$"
    if is_fixed and role == "read":
        return ""  # it may well be a file that comes later
    return f"{INSTALL}/{path}" if is_fixed else path


def _file_words(command: SimpleCommand) -> Iterator[tuple[Word, Role]]:
    if "/" in command.program or command.program.startswith("$"):
        yield command.words[0], "executed"
    if command.script:
        yield command.script, "interpreted"
    elif command.name == "cat":
        yield from ((word, "read") for word in command.words[1:] if not word.text.startswith("-"))


def _place(resolved: str) -> tuple[Base, str] | None:
    if not resolved or re.search(r"[$*?{~\0]|.<", resolved):
        return None
    for mark, base in ((INSTALL, "install"), (PROJECT, "project")):
        if resolved.startswith(f"{mark}/"):
            return "install" if base == "install" else "project", posixpath.normpath(
                resolved[len(mark) :].lstrip("/")
            )
    if resolved.startswith("<"):
        return None
    return "absolute" if resolved.startswith("/") else "relative", posixpath.normpath(resolved)


def _is_optional(script: Script, command: SimpleCommand, word: Word, path: str) -> bool:
    name = posixpath.basename(path) if "/" in word.text or "$" not in word.text else word.text.strip("${}")
    tests = [
        *map(text, script.nodes("test_command")),
        *(text(c.node) for c in commands(script) if c.name == "test"),
    ]
    if any(name in test for test in tests):
        return True
    for outer in ancestors(command.node):
        is_left_of_or = outer.type == "list" and outer.children[1].type == "||"
        if is_left_of_or and not re.match(r"(true|:|exit|return|echo|printf|\{)", text(outer.children[-1])):
            return True
    return False
