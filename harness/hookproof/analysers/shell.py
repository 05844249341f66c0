"""Certain errors in shell scripts, from ShellCheck."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookproof.analysers.running import AnalyserFailed, CodeError, json_from
from hookproof.common.install_hints import install_hint
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.source.shell import commands, is_given_to_a_shell, stops_on_unset
from hookproof.source.syntax import Script

_UNPARSED, _UNASSIGNED, _LOCAL, _NO_SPACE = 1072, 2154, 2168, 1035
_RULES = (
    *(_UNPARSED, _UNASSIGNED, _LOCAL),
    *(1020, _NO_SPACE, 2107, 2109),  # a test that `[` refuses
    *(2077, 2081, 2170),  # a comparison that can never be what it says
    *(2281, 2283),  # an assignment that is run as a command
)


def find_shellcheck() -> str | None:
    return find_toolchain(["shellcheck"]).which("shellcheck")


def shell_errors(scripts: Sequence[Script], everything: Sequence[Script]) -> Iterator[CodeError]:
    if not (shellcheck := find_shellcheck()):
        raise AnalyserFailed("ShellCheck is missing", install_hint("shellcheck"))
    options = ["--norc", "--shell=bash", "--format=json1", f"--include={','.join(map(str, _RULES))}"]
    files = {f"{n}.sh": re.sub(r"#\s*shellcheck\b", "#", script.text) for n, script in enumerate(scripts)}
    seen = set()
    for found in json_from("ShellCheck", [shellcheck, *options, *files], files)["comments"]:
        script, code = scripts[int(Path(found["file"]).stem)], found["code"]
        name = found["message"].split()[0] if code == _UNASSIGNED else ""
        is_certain = {
            # ShellCheck gives up on some code that bash runs, so a second parser must agree.
            _UNPARSED: script.root.has_error,
            _UNASSIGNED: bool(name) and _is_fatal(script, name, everything),
            _NO_SPACE: "!(" not in script.code,  # which bash takes for `! (`
            _LOCAL: not is_given_to_a_shell(script, everything, by=(".", "source")),
        }.get(code, code in _RULES)
        if is_certain and (script, found["line"]) not in seen:
            seen.add((script, found["line"]))
            message = found["message"].split(". ")[0]
            yield CodeError(script, found["line"], f"ShellCheck SC{code}", message, name, code == _UNPARSED)


def _is_fatal(script: Script, name: str, everything: Sequence[Script]) -> bool:
    """Under `set -u`, where no code, known or unknown, can have given the variable a value."""
    known = tuple(Path(each.file).name for each in everything if not each.inline)
    runs_unknown_code = any(
        c.name == "eval" or (c.name in (".", "source") and not (c.script and c.script.text.endswith(known)))
        for each in everything
        for c in commands(each)
    )
    is_provided_for = re.compile(rf"(?<![\w${{]){name}\b|\{{{name}:?[-+=?]")
    return (
        stops_on_unset(script, everything)
        and not runs_unknown_code
        and not any(is_provided_for.search(each.code) for each in everything)
    )
