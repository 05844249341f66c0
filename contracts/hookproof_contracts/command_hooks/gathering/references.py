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
    anchors = {names.project: INSTALL if scope == "project" else PROJECT}
    if handler.root is not None:
        anchors[names.root] = posixpath.join(INSTALL, handler.root)
    anchors["HOME"] = INSTALL if scope == "user" else "<home>"
    return ScriptPaths(script, anchors, None if script.inline else f"{INSTALL}/{script.file}")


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
                if handler.exec_form and script is handler.script:
                    resolved = _with_placeholders(host, handler, resolved)
                if host.plugin.scope == "user":
                    resolved = re.sub(r"^~(?=/)", INSTALL, resolved)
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
    names = host.facts.variables
    return word.replace(names.in_braces, root).replace(f"${{{names.project}}}", project)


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
