"""Find the places where code falls into a system's gaps, and nothing catches it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from hookproof.source.platforms.empty_arrays import EMPTY_ARRAY, empty_expansions
from hookproof.source.platforms.fallbacks import Handling, handling_in_code, handling_in_shell
from hookproof.source.platforms.guards import is_guarded, provides_for
from hookproof.source.platforms.substitutions import MISREAD, misread_substitutions
from hookproof.source.platforms.table import Gap, System, gaps, gaps_of_call
from hookproof.source.reach import interpreter_of
from hookproof.source.shell import commands, flatten, is_given_to_a_shell
from hookproof.source.spawns import spawned
from hookproof.source.syntax import Script, ancestors, field, string_value, text

PROC = Gap(
    "there is no /proc", "use `ps`, `kill -0` or `uuidgen`, or test for /proc first", "macOS has no procfs"
)
_READS_A_FILE = re.compile(r"(open|Path|readFile(Sync)?|readlink(Sync)?|readdir(Sync)?|listdir)$")
_TESTS_A_FILE = re.compile(r"(exists|existsSync|isdir)$")
_OF_A_PROCESS = re.compile(r"/proc/\$?\{[^/]*")  # a test of it asks about the process, and not the system
_NEAR = 12  # lines


@dataclass(frozen=True)
class Use:
    script: Script
    line: int
    gap: Gap
    program: str  # empty for syntax
    culprit: str  # the program, option or text that is lacking
    handling: Handling = Handling.NONE

    @property
    def what(self) -> str:
        return self.gap.what.replace("{}", self.culprit)


@dataclass(frozen=True)
class _Spot:
    gap: Gap
    program: str
    culprit: str
    node: Node  # in the script itself
    shell: tuple[Script, Node] | None  # the same, or in the command that Python or JavaScript starts there


def uses(system: System, scripts: Sequence[Script]) -> Iterator[Use]:
    """`scripts` run together: a check of the platform in one may cover another."""
    for script in scripts:
        for spot in (*_spots(system, script), *_old_bash_traps(system, script, scripts)):
            if spot.node.type == "comment" and (spot.node.start_byte or is_given_to_a_shell(script, scripts)):
                continue  # a `#!` line that is not used
            if provides_for(scripts, spot.gap, spot.program) or is_guarded(
                scripts, script, spot.node, spot.gap, spot.program
            ):
                continue
            handling = handling_in_shell(*spot.shell, spot.gap, spot.program) if spot.shell else Handling.NONE
            if script.language != "bash" and not spot.gap.is_silent:
                handling = max(handling, handling_in_code(script, spot.node))
            if handling == Handling.SPOILS_FALLBACK or not (
                handling == Handling.FALLBACK or _has_a_counterpart(system, script, spot)
            ):
                yield Use(script, script.line(spot.node), spot.gap, spot.program, spot.culprit, handling)


def _has_a_counterpart(system: System, script: Script, spot: _Spot) -> bool:
    """Whether the other system's form of the call stands nearby, which shows that the author knows both."""
    others = _spots("linux" if system == "macos" else "macos", script)
    return not spot.gap.is_silent and any(
        other.program == spot.program
        and not other.gap.is_silent
        and abs(script.line(other.node) - script.line(spot.node)) <= _NEAR
        for other in others
    )


@lru_cache(maxsize=512)
def _spots(system: System, script: Script) -> tuple[_Spot, ...]:
    shells = [(None, script)] if script.language == "bash" else spawned(script)
    found = [
        _Spot(gap, program, culprit, call or node, (shell, node))
        for call, shell in shells
        for gap, program, culprit, node in _in_shell(system, shell)
        if not gap.is_bash or _is_for_bash(shell)
    ]
    if system == "macos" and script.language != "bash" and "/proc/" in script.text:
        found += (_Spot(PROC, "", "", node, None) for node in _proc_in_code(script))
    return tuple(found)


def _is_for_bash(script: Script) -> bool:
    """What /bin/sh runs is judged as POSIX shell, by another contract."""
    is_another = interpreter_of(script.text) in ("zsh", "ksh") or script.file.endswith(".zsh")
    return not script.under_sh and not is_another


def _in_shell(system: System, script: Script) -> Iterator[tuple[Gap, str, str, Node]]:
    for command in commands(script):
        words = [word.text for word in command.words]
        executed = [words[index + 1 :] for index, word in enumerate(words[:-1]) if word == "-exec"]
        for call in (call for call in (words, *executed) if call[1:] not in (["--version"], ["--help"])):
            name = call[0].rpartition("/")[2]
            yield from ((gap, name, bad, command.node) for gap, bad in gaps_of_call(system, call))
    for gap in gaps(system):
        for node in script.nodes(*gap.nodes):
            if found := re.match(gap.text, text(node).lstrip()):
                yield gap, "", found[1] if found.groups() else "", node
    if system == "macos" and "/proc/" in script.text:
        yield from ((PROC, "", "", node) for node in _proc_in_shell(script))


def _proc_in_shell(script: Script) -> Iterator[Node]:
    for node in script.nodes("word", "string", "concatenation"):
        path, holder = flatten(node), node.parent
        if not path.startswith("/proc/") or not holder or holder.type == "concatenation":
            continue
        if any(outer.type == "test_command" for outer in ancestors(node)):
            yield from [node] if _OF_A_PROCESS.fullmatch(path) else ()
        elif holder.type == "file_redirect" or field(holder, "name") not in ("", "echo", "printf"):
            yield from [holder] if not re.search("version|osrelease|cgroup|\\*", path) else ()


def _proc_in_code(script: Script) -> Iterator[Node]:
    for node in script.nodes("string", "template_string"):
        call = node.parent and node.parent.parent
        if call and (path := string_value(node)).startswith("/proc/") and "version" not in path:
            function = field(call, "function")
            if _READS_A_FILE.search(function) or (
                _TESTS_A_FILE.search(function) and _OF_A_PROCESS.fullmatch(path)
            ):
                yield call


def _old_bash_traps(system: System, script: Script, scripts: Sequence[Script]) -> Iterator[_Spot]:
    """Those that no pattern can describe."""
    if system == "macos" and script.language == "bash" and _is_for_bash(script):
        for node in empty_expansions(script, scripts):
            yield _Spot(EMPTY_ARRAY, "", "", node, None)
        for cause, node in misread_substitutions(script):
            yield _Spot(MISREAD, "", cause, node, None)
