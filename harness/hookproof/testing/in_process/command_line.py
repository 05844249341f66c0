"""Tell whether a hook's command starts one Python script and nothing else."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile
from pathlib import Path

from hookproof.model.sandbox import Sandbox
from hookproof.sandbox.supervise import Command, run_together

_PYTHON = re.compile(r"python[\d.]*")
_SHEBANG = re.compile(rb"#!.*\b(python|uv run)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PLAIN_OPTION = re.compile(r"-[BEIOPSbqsu]+|--(script|quiet|no-project|no-sync|frozen|locked|offline)")


@dataclass(frozen=True)
class PythonCall:
    argv: Sequence[str]  # the script or the module, and its arguments
    env: Mapping[str, str]
    is_module: bool = False


def python_call(box: Sandbox, command: Command) -> PythonCall | None:
    words, env = _words(box, command), dict(command.env)
    while words and (os.path.basename(words[0]) in ("env", "exec") or _ASSIGNMENT.match(words[0])):
        name, equals, value = words.pop(0).partition("=")
        env |= {name: value} if equals else {}
    if by_uv := words[:2] == ["uv", "run"]:
        words = [*dropwhile(_PLAIN_OPTION.fullmatch, words[2:])]
    if by_python := bool(words and _PYTHON.fullmatch(os.path.basename(words[0]))):
        words = [*dropwhile(_PLAIN_OPTION.fullmatch, words[1:])]
    if by_python and words[:1] == ["-m"] and words[1:]:
        return PythonCall(words[1:], env, is_module=True)
    # What cannot start is left to the sandbox, where it fails as it would for a user.
    if not words or not os.path.isfile(script := command.cwd / words[0]):
        return None
    if by_python or (by_uv and script.suffix == ".py") or ("/" in words[0] and _starts_python(script)):
        return PythonCall([os.path.normpath(script), *words[1:]], env)
    return None


def _words(box: Sandbox, command: Command) -> list[str]:
    """The shell expands them, so that a path which it would split at a space is split here too."""
    if list(command.argv[:2]) != ["/bin/sh", "-c"]:
        return list(command.argv)
    line = command.argv[2].strip()
    with suppress(ValueError):
        tokens = shlex.shlex(line, posix=True, punctuation_chars=True)
        if "\n" not in line and not any(token and not token.strip("();<>|&") for token in tokens):
            asking = replace(command, argv=["/bin/sh", "-c", f"printf '%s\\0' {line}"], stdin=b"")
            return run_together(box, [asking])[0].stdout.split("\0")[:-1]
    return []


def _starts_python(script: Path) -> bool:
    with script.open("rb") as file:
        return os.access(script, os.X_OK) and bool(_SHEBANG.match(file.readline(200)))
