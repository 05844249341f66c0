"""Whether a program of the hook broke. The tracers tell, and so do the forms that only a runtime prints.

What the hook itself chooses to say never counts, whatever words it holds.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookproof.common.words import ends_of
from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import breakage
from hookproof.hosts.command_hooks.trace import HookRun

_LOOKED_AT = 40_000
_SHELLS = r"(?:/usr)?(?:/bin/)?(?:ba|da)?sh"


@dataclass(frozen=True)
class Breakage:
    text: str
    is_sure: bool = True  # false where the hook may have expected it, and gone on


def breakage_in(run: HookRun) -> Breakage | None:
    if not (stderr := ends_of(run.completed.stderr, _LOOKED_AT)):
        return None
    found = [*_of_runtimes(run, stderr), *_of_shells(run, stderr), *_of_tools(run, stderr)]
    return min(found, key=lambda each: not each.is_sure, default=None)


def _of_runtimes(run: HookRun, stderr: str) -> Iterator[Breakage]:
    if _is_about_the_users_file(run, stderr):
        return
    # One whose report is thrown away is a probe, as in `python3 -c "import yaml" 2>/dev/null`.
    for error in (error for error in run.notes.uncaught if error.name in stderr):
        yield Breakage(breakage(stderr) or f"{error.name}: {error.message}")
    frames = re.findall(r'(?m)^\s+(?:at .*:\d+:\d+\)?|File ".*", line \d+.*)$', stderr)
    if any(_is_own(run, frame) for frame in frames):
        slips = [error for error in run.notes.raised if error.name != "SystemExit"]
        is_a_slip = any(error.message in stderr for error in slips) and run.completed.exit != 0
        yield Breakage(breakage(stderr) or stderr.strip().partition("\n")[0], is_a_slip)
    if run.completed.exit and (refusal := patterns.REFUSED_BY_INTERPRETER.search(stderr)):
        yield Breakage(breakage(stderr) or refusal[0])


def _of_shells(run: HookRun, stderr: str) -> Iterator[Breakage]:
    """A shell starts its own diagnostics with the script's name and the line."""
    for found in re.finditer(r"(?m)^([^:\n]+): (?:-c: |eval: )?(?:line )?\d+: (.*)", stderr):
        script, said = found.groups()
        is_own = re.fullmatch(_SHELLS, script) or _is_own(run, script) or script in run.handler.command
        if is_own and not patterns.SHELL_NOTICE.search(said) and not _is_about_the_users_file(run, found[0]):
            yield Breakage(found[0], not patterns.NO_SUCH_FILE.search(said) or run.completed.exit != 0)
    if found_by_tripwire := [lookup.name for lookup in run.notes.missing_programs]:
        lines = (line for line in stderr.splitlines() if line.partition(":")[0] in found_by_tripwire)
        yield from map(Breakage, lines)


def _of_tools(run: HookRun, stderr: str) -> Iterator[Breakage]:
    for line in stderr.splitlines():
        if patterns.TOOL_ERROR.search(line):
            yield Breakage(line, not patterns.NO_SUCH_FILE.search(line) or run.completed.exit != 0)
        elif patterns.FILE_NOT_FOUND_BY_TOOL.match(line) and _is_own(run, line):
            yield Breakage(line, run.places.install != run.places.project)


def _is_own(run: HookRun, text: str) -> bool:
    """Whether it names the plugin's folder, or the part of that before a space, or inline code."""
    install = str(run.places.install)
    return install.partition(" ")[0] in text or bool(re.search(r"<(string|stdin)>|\[(eval|stdin)\]", text))


def _is_about_the_users_file(run: HookRun, said: str) -> bool:
    """A hook may pass on what a checker says of the file that the tool call touched."""
    touched = run.shared_input.get("file_path")
    is_named = f'File "{touched}"' in said or said.lstrip().startswith(f"{touched}:")
    return run.handler.role == "PostToolUse" and bool(touched) and is_named
