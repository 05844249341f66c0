"""Programs on a scenario's PATH that note each call: fakes, and real ones that are only watched."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote
from typing import Any

from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.world_extras import STEP_FILE
from hookproof.sandbox.notes import read_note
from hookproof.scenarios.written import Table, listed
from hookproof.scenarios.yaml_file import as_text

CALLS = "props/calls"
SERVER_VARIABLE = "HOOKPROOF_SERVER"  # set for a server, whose own input is a pipe too
_OF_A_REAL_HOST = "*/notes/host | /nowhere"
_MOST_CALLS = 5000
_NOTE = f"""\
world=${{0%/bin/*}} step=
read -r step 2>/dev/null <"$world/{STEP_FILE}"
note=$world/{CALLS}/$$.${{0##*/}}
printf '%s\\0' "${{step:--1}}" "${{0##*/}}" "$@" >"$note.argv"
"""


@dataclass(frozen=True)
class Spawn:
    """One call of a program."""

    argv: tuple[str, ...]
    stdin: str = ""
    step: int = -1
    is_answered: bool = True


def answers_of(spec: Any) -> list[Table]:
    """Each has `args`, `stdout`, `stderr` and `exit`."""
    tables = ({"stdout": answer} if isinstance(answer, str) else answer for answer in listed(spec))
    return [
        {
            "args": list(map(as_text, table.get("args", ()))),
            **{stream: as_text(table.get(stream, "")) for stream in ("stdout", "stderr")},
            "exit": int(table.get("exit", 0)),
        }
        for table in tables
    ]


@dataclass(frozen=True)
class WatchedProgram(FakeBinary):
    answers: Sequence[Table] = ()
    real: Sequence[str] = ()  # the command that does the work, in place of answers
    fill: Callable[[str], str] = str
    installed: str | None = None

    def script(self) -> str:
        """A real host finds it on PATH too, and gets the true program."""
        for_the_host = f'exec {quote(self.installed)} "$@"' if self.installed else "exit 127"
        return (
            f"case ${{HOOKPROOF_NOTES-}} in {_OF_A_REAL_HOST}) {for_the_host} ;; "
            f"esac\n{self._for_the_plugin()}"
        )

    def _for_the_plugin(self) -> str:
        # A hook's own input is a socket, which a program that ignores it must leave for the hook.
        keep = 'command -p cat >"$note.stdin"'
        if self.real and self.reads_stdin:
            return f'{_NOTE}{keep}\nexec {join(self.real)} "$@" <"$note.stdin"\n'
        if self.real:
            return f'{_NOTE}exec {join(self.real)} "$@"\n'
        read = keep if self.reads_stdin else f'[ -p /dev/stdin ] && [ -z "${SERVER_VARIABLE}" ] && {keep}'
        refuse = f': >"$note.unanswered"\necho "the fake {self.name} has no answer for this" >&2\nexit 1\n'
        return f"{_NOTE}{read}\n{''.join(map(self._branch, self.answers))}{refuse}"

    def _branch(self, answer: Table) -> str:
        tests = [f'[ "${{{n}-}}" = {quote(self.fill(word))} ]' for n, word in enumerate(answer["args"], 1)]
        out, err = (quote(self.fill(answer[stream])) for stream in ("stdout", "stderr"))
        return (
            f"if {' && '.join(tests) or ':'}; then printf %s {out}; printf %s {err} >&2; "
            f"exit {answer['exit']}; fi\n"
        )


def note_spawn(world: Path, spawn: Spawn) -> None:
    """For a call that was answered without the fake's script."""
    note = world / CALLS / f"here-{len(os.listdir(world / CALLS))}"
    step = read_note(world / STEP_FILE) or "-1"
    note.with_suffix(".argv").write_bytes(os.fsencode("".join(f"{word}\0" for word in (step, *spawn.argv))))
    note.with_suffix(".stdin").write_bytes(os.fsencode(spawn.stdin))
    if not spawn.is_answered:
        note.with_suffix(".unanswered").touch()


def noted_spawns(world: Path) -> Iterator[Spawn]:
    """In the order of their starts. The plugin could write there too, so what does not fit is passed over."""
    notes = (world / CALLS).glob("*.argv")
    for path in sorted(notes, key=lambda p: (os.lstat(p).st_mtime_ns, len(p.name), p.name))[:_MOST_CALLS]:
        step, *argv = (read_note(path) or "").removesuffix("\0").split("\0")
        if argv and step.removeprefix("-").isdecimal() and len(step) < 9:
            stdin = read_note(path.with_suffix(".stdin")) or ""
            yield Spawn(tuple(argv), stdin, int(step), not path.with_suffix(".unanswered").exists())
