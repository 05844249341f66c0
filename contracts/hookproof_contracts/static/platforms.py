"""Findings on what macOS or Linux lacks."""

from collections.abc import Callable, Iterable, Iterator

from hookproof import Finding, NotExercised
from hookproof.source.platforms.fallbacks import Handling
from hookproof.source.platforms.old_python import OLDEST_PYTHON, line_for_newer_python, picks_its_python
from hookproof.source.platforms.table import System
from hookproof.source.platforms.uses import Use, uses
from hookproof.source.syntax import Script
from hookproof_contracts.static.code import Program, is_borrowed

MACOS_RULE = "The code uses nothing that a stock macOS lacks, or has another way there."
LINUX_RULE = "The code uses nothing that only macOS has, or has another way on Linux."
SOURCE = "The sources of Apple's and GNU's tools, and bash's NEWS. Fault kind: environment."
_TITLES = {"macos": "macOS", "linux": "Linux"}


def uses_in(system: System, programs: Iterable[Program]) -> dict[Use, Program]:
    if not (programs := [program for program in programs if program.scripts]):
        raise NotExercised("There is no code of its own to read.")
    own = {program: [s for s in program.scripts if not is_borrowed(s)] for program in programs}
    return {use: program for program, scripts in own.items() for use in uses(system, scripts)}


def lacks(
    system: System, programs: Iterable[Program], is_excused: Callable[[Use], bool] = lambda _: False
) -> Iterator[Finding]:
    """One finding for each thing that is lacking, with all its places."""
    found = uses_in(system, programs)
    for use in sorted(found, key=lambda use: (use.script.file, use.line, use.what)):
        if use.handling != Handling.BEST_EFFORT and not is_excused(use):
            yield _finding(system, use, found[use].shown(use.script.file))


def _finding(system: System, use: Use, file: str) -> Finding:
    outcome = {
        Handling.HIDDEN: " The error is hidden, and the code goes on without the result.",
        Handling.SPOILS_FALLBACK: " The fallback's output is added to that report.",
    }.get(use.handling, "")
    return Finding(f"On {_TITLES[system]}, {use.what}.{outcome}", file, use.line, use.gap.fix, group=use.what)


def needs_newer_python(script: Script, file: str) -> Iterator[Finding]:
    oldest = ".".join(map(str, OLDEST_PYTHON))
    if line := line_for_newer_python(script):
        message = f"This needs a newer Python than {oldest}, which is the `python3` of macOS."
        yield Finding(message, file, line, f"write it for {oldest}, or check the version first")


def too_new_for_macos(program: Program) -> Iterator[Finding]:
    """For a program that the system's `python3` runs."""
    for script in program.scripts if not picks_its_python(program.scripts) else ():
        yield from (
            needs_newer_python(script, program.shown(script.file)) if script.language == "python" else ()
        )
