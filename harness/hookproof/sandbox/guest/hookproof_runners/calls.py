"""What a runner's command line asks for. `prepare` and the shim read it alike."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

PYTHON_RUNNERS, NPM_RUNNERS = ("uv", "uvx"), ("npx", "bunx")
RUNNERS = (*PYTHON_RUNNERS, *NPM_RUNNERS)
_UV_TAKES_A_VALUE = re.compile(
    r"-[wpifPCcb]|--(with(-editable|-requirements)?|from|python(-platform|-preference)?|project|directory"
    r"|(no-)?extra|(no-|only-|upgrade-)?group|([\w-]+-)?package|env-file|(default-)?index|[\w-]+-(url|strategy)"
    r"|find-links|keyring-provider|resolution|prerelease|exclude-newer|link-mode|config-(setting|file)"
    r"|cache-dir|color|allow-insecure-host|(build-)?constraints|overrides)"
)
_NPX_TAKES_A_VALUE = re.compile(
    r"-[pcw]|--(package|call|workspace|prefix|registry|cache|loglevel|userconfig)"
)
_METADATA = re.compile(r"(?m)^# /// script\r?$\s((?:^#(?: .*|\r)?$\s)+?)^# ///\r?$")  # PEP 723


class RunnerCall(NamedTuple):
    action: str  # "run", "sync" or "tool" for uv, and "exec" for npx and bunx
    options: list[tuple[str, str | None]]
    command: list[str]  # what it starts, with its arguments

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names and value]

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    @property
    def packages(self) -> list[str]:
        """Those that provide the command of a "tool" or "exec" call."""
        named = self.values("--from") if self.action == "tool" else self.values("-p", "--package")
        return named or self.command[:1]


def runner_call(words: Sequence[str]) -> RunnerCall | None:
    """None for any other program, and for a use of uv that needs no prepared package."""
    runner, rest = os.path.basename(words[0]), list(words[1:])
    if runner in NPM_RUNNERS:
        call = RunnerCall("exec", *_split(rest, _NPX_TAKES_A_VALUE))
        return call if call.packages else None
    if runner not in PYTHON_RUNNERS:
        return None
    before, rest = _split(rest, _UV_TAKES_A_VALUE) if runner == "uv" else ([], ["tool", "run", *rest])
    for start in (["run"], ["sync"], ["tool", "run"]):
        if rest[: len(start)] == start:
            options, command = _split(rest[len(start) :], _UV_TAKES_A_VALUE)
            return RunnerCall(start[0], before + options, command) if command or start == ["sync"] else None
    return None


def _split(
    words: list[str], takes_a_value: re.Pattern[str]
) -> tuple[list[tuple[str, str | None]], list[str]]:
    options: list[tuple[str, str | None]] = []
    while words and words[0].startswith("-") and words[0] != "-":
        word, *words = words
        name, is_joined, value = word.partition("=")
        if word == "--":
            break
        if not is_joined and words and takes_a_value.fullmatch(name):
            value, *words = words
        options.append((name, value or None))
    return options, words


def script_metadata(source: str) -> str | None:
    """The TOML in a Python script's `# /// script` block."""
    found = _METADATA.search(source)
    return re.sub(r"(?m)^# ?", "", found[1]) if found else None


def npm_name(spec: str) -> str:
    """Without the version, as in `@scope/name@1.2`."""
    return spec[:1] + spec[1:].partition("@")[0]


def npx_folder(packages: Sequence[str]) -> str:
    """Where those packages lie in the cache."""
    return "npx/" + re.sub(r"[^\w@.-]", lambda found: f"%{ord(found[0]):x}", "+".join(sorted(packages)))
