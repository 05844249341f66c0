"""Find the runners that a plugin's code calls, and so the packages that it needs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tree_sitter import Node

from hookproof.dependencies.declared import Dependency, NpxPackages
from hookproof.dependencies.python_projects import python_dependencies
from hookproof.sandbox.guest.hookproof_runners.calls import RUNNERS, RunnerCall, runner_call
from hookproof.source.shell import command_script, commands
from hookproof.source.syntax import Script, ancestors, string_value, text

_NAMES_A_RUNNER = re.compile(rf"\b({'|'.join(RUNNERS)})\b")
_STRINGS = ("string", "template_string")
_LISTS = ("list", "tuple", "array", "argument_list", "arguments")


def runner_dependencies(root: Path, scripts: Sequence[Script]) -> Iterator[Dependency]:
    """`scripts` are a plugin's commands and all the code that they reach, with files named from `root`."""
    lines = (line for script in scripts if _NAMES_A_RUNNER.search(script.text) for line in _lines(script))
    calls: list[RunnerCall] = list(filter(None, map(runner_call, lines)))
    for call in (call for call in calls if call.action == "exec" and not call.has("--no-install", "--no")):
        if not any(
            re.search(r"^[./]|[$`]", spec) for spec in call.packages
        ):  # a path, or known only at run time
            yield NpxPackages(tuple(call.packages))
    if any(re.search(r"\buvx?\b", script.text) for script in scripts):
        yield from python_dependencies(root, scripts, [call for call in calls if call.action != "exec"])


def _lines(script: Script) -> Iterator[list[str]]:
    """The command lines that it may run. A word that only a run would show holds a `$`."""
    if script.text.startswith("#!") and (found := _NAMES_A_RUNNER.search(script.lines[0])):
        yield [*script.lines[0][found.start() :].split(), script.file]
    if script.language == "bash":
        yield from ([word.text for word in command.words] for command in commands(script))
        return
    for node in script.nodes(*_STRINGS):
        value = string_value(node)
        if value in RUNNERS and node.parent and node.parent.type in _LISTS:
            later = [item for item in node.parent.named_children if item.start_byte > node.start_byte]
            items = later[0].named_children if later and later[0].type in _LISTS else later
            yield [value, *(string_value(item) if item.type in _STRINGS else "$" for item in items)]
        elif _NAMES_A_RUNNER.match(value) and _is_run(node):
            for command in commands(command_script(re.sub(r"\$?\{[^}]*\}", "$_", value))):
                yield [word.text for word in command.words]


def _is_run(string: Node) -> bool:
    """And is not a message or a pattern that names a command."""
    call = next((outer for outer in ancestors(string) if outer.type in ("call", "call_expression")), None)
    function = text(call.child_by_field_name("function")) if call else ""
    return bool(re.search(r"(?i)exec|spawn|run|system|popen|call|output|\$", function))
