"""Add to a trace which lines ran, and whether each run reached the plugin's own code."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.coverage import meter as meters
from hookproof.coverage.meter import Meter, Seen, covered_in
from hookproof.hosts.command_hooks.launch import folders_of, working_folder
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun, HookTrace, WorldPaths
from hookproof.model.activity import Ending
from hookproof.source.best_effort import RUNS_PACKAGES
from hookproof.source.reach import interpreter_of
from hookproof.source.shell import commands
from hookproof.source.syntax import Script

_CANNOT_EXECUTE = (126, 127)
_CODE_FILE = re.compile(r".*\.(py|sh|[cm]?[jt]s)")


def measured(
    trace: HookTrace, places: WorldPaths, meter: Meter, scripts: Mapping[Hook, Sequence[Script]]
) -> HookTrace:
    """Call it while the scenario's files are still there."""
    if not meters.IS_ON:
        return trace
    seen = {run: meter.seen(places.install, Path(run.notes_folder)) for run in trace.runs}

    def of(run: HookRun) -> HookRun:
        reached = _reached(run, seen[run], meter, scripts[run.handler])
        return replace(run, covered=covered_in(seen[run]), reached=reached)

    firings = tuple(replace(firing, runs=tuple(map(of, firing.runs))) for firing in trace.firings)
    named = (path for run in trace.runs for path in _named_files(run, [run.handler.script]) if path)
    return replace(trace, firings=firings, coverage=meter.coverage(places.install, seen.values(), {*named}))


def _reached(run: HookRun, seen: Seen, meter: Meter, scripts: Sequence[Script]) -> bool | None:
    if run.completed.ending == Ending.NOT_STARTED:
        return False
    if seen or not run.handler.script.text:
        return True if seen else None
    inline = [script for script in scripts if script.inline and script.file == run.handler.file]
    files = [script for script in scripts if not script.inline and script.file in meter.files.scripts]
    named = list(_named_files(run, inline))
    if not files and not named:
        has_runner = any(command.name in RUNS_PACKAGES for script in inline for command in commands(script))
        return None if has_runner else True
    if not named and not any(_from_a_variable(script, run.handler.command) for script in files):
        return None  # a bare name may be data, as in `grep -q setup.py`
    return _reached_unseen(run, meter, inline, files, named)


def _reached_unseen(
    run: HookRun,
    meter: Meter,
    inline: Sequence[Script],
    files: Sequence[Script],
    named: Sequence[Path | None],
) -> bool | None:
    """The command line is meant to run a file, and no tracer saw one start."""
    install, could_not_execute = run.places.install, run.completed.exit in _CANNOT_EXECUTE
    if any(script.language != "bash" for script in inline) and not could_not_execute:
        return True  # a launcher after `node -e` or `python3 -c`
    read = {script: meter.ran_unseen(install, script.file) for script in files}
    # No tracer gets into sh or Bun, but they run whatever script they read.
    if any(was_read and script.under_sh for script, was_read in read.items()):
        return not (could_not_execute and _has_carriage_return(files[0]))
    if any(was_read and _is_run_by_bun(script, inline) for script, was_read in read.items()):
        return not could_not_execute
    known = {os.path.realpath(install / script.file) for script in files}
    # Such as a compiled program.
    has_other = any(os.path.exists(path) and os.path.realpath(path) not in known for path in named if path)
    may_have_run = has_other or (None in named and not files) or set(read.values()) - {False}
    return None if may_have_run and not could_not_execute else False


def _from_a_variable(script: Script, command: str) -> bool:
    return bool(re.search(rf"[$~]\S*/{re.escape(os.path.basename(script.file))}", command))


def _is_run_by_bun(script: Script, inline: Sequence[Script]) -> bool:
    calls = (command for line in inline for command in commands(line) if command.name == "bun")
    given = (command.script.text for command in calls if command.script and command.words[1].text != "x")
    return interpreter_of(script.text) == "bun" or os.path.basename(script.file) in map(
        os.path.basename, given
    )


def _has_carriage_return(script: Script) -> bool:
    return script.lines[0].startswith("#!") and script.lines[0].endswith("\r")


def _named_files(run: HookRun, inline: Sequence[Script]) -> Iterator[Path | None]:
    """The files that the command line runs, but for the system's programs. None for a computed path."""
    places = run.places
    values = {"HOME": str(places.home), **folders_of(run.handler, places)}
    for command in (command for script in inline for command in commands(script)):
        words = [command.program] if "/" in command.program[1:] and command.program[0] != "/" else []
        if command.script and command.name not in (".", "source"):
            words.append(command.script.text)
        elif command.name in RUNS_PACKAGES:
            words += [word.text for word in command.words if _CODE_FILE.fullmatch(word.text)][:1]
        for word in words:
            word = re.sub(r"^~/", "${HOME}/", word)
            path = re.sub(r"\$\{(\w+)\}", lambda name: values.get(name[1], name[0]), word)
            yield None if "$" in path else working_folder(run.handler, places, run.event) / path
