"""What a run needed and this machine lacks: programs, and Python or npm packages."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from hookproof.dependencies.cache import PREPARE
from hookproof.diagnosis import patterns
from hookproof.diagnosis.needs import OPTION, UNPREPARED, Need, missing_names, program_need
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, entry_script, place_of_frames, place_of_text
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.hosts.command_hooks.user_config import HOW_TO_SET, as_text, made_up_values, variable_of
from hookproof.sandbox.guest.hookproof_runners.calls import script_metadata
from hookproof.source import programs
from hookproof.source.best_effort import code_ignores, names_one_of, runs_code, shell_ignores
from hookproof.source.reach import interpreter_of
from hookproof.source.shell import BUILTINS, command_script, functions

# The tracer knows more about a failed spawn than its message tells.
_NOT_FOUND = patterns.NOT_FOUND_BY_SHELL, patterns.NOT_FOUND_BY_LAUNCHER
_NO_MODULE = patterns.MISSING_PYTHON_MODULE, patterns.MISSING_JAVASCRIPT_MODULE
_SCRIPT_NAME = re.compile(r"\.(sh|py|[cm]?js)$")
_IN_NODE_MODULES = re.compile(r"\bnode_modules/(?:\.bin/)?((?:@[\w.-]+/)?[\w.-]+)")
_LOCAL_MODULE_NAME = re.compile(r"_\w*|\w*(utils?|lib|common|helpers?|shared|core|config|src|hooks?|scripts)")


def unmet_needs(host: HookHost, run: HookRun) -> list[Need]:
    if options := list(_real_values(host, run)):
        return options
    found = [
        *_unprepared(host, run),
        *_uninstalled(host, run),
        *_shell_programs(host, run),
        *_spawned_programs(host, run),
        *(_package(host, run, name, place) for name, place in lost_modules(host, run)),
    ]
    return list({need.name: need for need in found if need}.values())


def _available(host: HookHost, name: str) -> bool:
    """A path or a variable is given the benefit of the doubt."""
    return bool(host.toolchain.which(name)) or "/" in name or "$" in name


def _can_be_ignored(host: HookHost, run: HookRun, words: Sequence[str]) -> bool:
    """A call that runs the hook's own code, or makes its answer, is needed however its failure is hidden."""
    is_its_work = words[0] == "jq" or names_one_of(words[1:], host.scripts[run.handler])
    has_inline_code = runs_code(words[0]) and not {"-c", "-e", "-"}.isdisjoint(words)
    return run.completed.exit in (0, 2) and not is_its_work and not has_inline_code


def _unprepared(host: HookHost, run: HookRun) -> Iterator[Need]:
    """A runner's package is needed even in a best-effort call, since one command fetches it."""
    for call in run.notes.unprepared:
        own = [os.path.basename(file) for file in names_one_of(call.argv, host.scripts[run.handler])]
        yield Need(call.lacks, UNPREPARED, PREPARE, place_of_text(host, run.handler, *own[:1], call.argv[0]))


def _uninstalled(host: HookHost, run: HookRun) -> Iterator[Need]:
    """A package whose file the command line names by its path."""
    for name in _IN_NODE_MODULES.findall(run.handler.command) if run.completed.exit else ():
        is_there = (host.plugin.target.root / "node_modules").is_dir() or host.plugin.packages.paths
        if not is_there and (need := _npm_package(host, name, (run.handler.file, run.handler.line))):
            yield need


def _real_values(host: HookHost, run: HookRun) -> Iterator[Need]:
    """A hook that fails over a made-up value, and names it, is not at fault."""
    said = run.completed.stderr[-20_000:]
    if run.completed.exit in (0, 2) or run.handler.origin != "plugin" or patterns.SURE_BUG.search(said):
        return
    # A traceback also quotes sound lines that read the variable.
    last = said.strip().rpartition("\n")[2]
    for key, value in made_up_values(host.plugin, run.scenario.world, run.places).items():
        text, name = as_text(value), variable_of(key)
        if ("made-up" in text and text.removeprefix("https://") in said) or re.search(rf"\b{name}\b", last):
            yield Need(key, OPTION, HOW_TO_SET, place_of_text(host, run.handler, name))


def _shell_programs(host: HookHost, run: HookRun) -> Iterator[Need]:
    scripts, said = host.scripts[run.handler], run.completed.stderr[:20_000]
    names = [lookup.name for lookup in run.notes.missing_programs]
    names += missing_names(said, *_NOT_FOUND)
    if run.completed.exit == 127:
        names += filter(None, [interpreter_of(entry_script(host, run.handler).text)])
    available = partial(_available, host)
    for name in dict.fromkeys(names):
        calls = [(script, command) for script, command in programs.calls(scripts) if command.program == name]
        if calls:
            spared = all(
                programs.shell_does_without(script, call, available)
                or (shell_ignores(call) and _can_be_ignored(host, run, [word.text for word in call.words]))
                for script, call in calls
            )
            place = calls[0][0].file, calls[0][0].line(calls[0][1].node)
        else:
            spared = programs.is_one_candidate(scripts, name, available)
            place = place_of_text(host, run.handler, name)
        if is_outside_program(host, run, name) and (not spared or run.completed.exit == 127):
            yield program_need(name, place)


def _spawned_programs(host: HookHost, run: HookRun) -> Iterator[Need]:
    scripts, spawns = host.scripts[run.handler], run.notes.spawns
    for index, spawn in enumerate(spawns):
        retries = (later for later in spawns[index + 1 :] if spawn.frames and later.frames == spawn.frames)
        if spawn.argv[-1].endswith("--version") or any(_available(host, r.argv[0]) for r in retries):
            continue
        if not spawn.frames:  # a library's own try, as when pytest looks for `hg`
            continue
        for name in _programs_of(spawn.argv):
            if is_outside_program(host, run, name) and name not in programs.probed(scripts):
                file, line = place_of_frames(host, run, spawn.frames, name)
                inner = place_of_frames(host, run, spawn.frames, "")
                is_ignored = any(code_ignores(s, inner[1]) for s in scripts if s.file == inner[0])
                if is_ignored and _can_be_ignored(
                    host, run, [name, spawn.argv[-1]] if name != spawn.argv[0] else spawn.argv
                ):
                    continue
                if not any(programs.handles_failure(s, line) for s in scripts if s.file == file):
                    yield program_need(name, (file, line))


def _programs_of(argv: tuple[str, ...]) -> list[str]:
    if argv[:2] != ("/bin/sh", "-c") or len(argv) < 3:
        return [argv[0]]
    script = command_script(argv[2])
    if programs.probed([script]) or "||" in argv[2].replace("|| true", ""):
        return []
    return [command.program for _, command in programs.calls([script])]


def is_outside_program(host: HookHost, run: HookRun, name: str) -> bool:
    """False for a script or function of the plugin's own, a slip of the pen, or executed input."""
    if (
        not programs.PROGRAM_NAME.fullmatch(name)
        or name in BUILTINS
        or name.isupper()
        or host.toolchain.which(name)
    ):
        return False
    scripts = host.scripts[run.handler]
    is_own = _SCRIPT_NAME.search(name) or own_program(host, run.handler, name)
    is_function = any(name in functions(script) for script in host.all_scripts)
    after_failed_source = "_" in name and patterns.FAILED_SOURCE.search(run.completed.stderr)
    is_input = not any(name in s.text for s in scripts) and name in json.dumps(run.event.fields, default=str)
    return not (is_own or is_function or after_failed_source or is_input)


def own_program(host: HookHost, handler: Hook, name: str) -> str | None:
    """The plugin's file that a bare `name` is meant for. One in an unrelated folder only shares its name."""
    folders = {"bin", *(os.path.dirname(script.file) for script in host.scripts[handler])}
    files = (file for file in sorted(host.plugin.files) if os.path.basename(file) == name)
    return next((f for f in files if _SCRIPT_NAME.search(name) or os.path.dirname(f) in folders), None)


def lost_modules(host: HookHost, run: HookRun) -> Iterator[tuple[str, Place]]:
    """Imports that failed and that the hook did not get by without."""
    done = run.completed
    said = set(missing_names(done.stderr[-20_000:] + done.stdout[:20_000], *_NO_MODULE))
    for lookup in run.notes.missing_modules:
        file, line = place_of_frames(host, run, lookup.frames, lookup.name)
        scripts = [script for script in host.scripts[run.handler] if script.file == file]
        carries_on = done.exit == 0 and any(programs.handles_failure(script, line) for script in scripts)
        if not carries_on and (lookup.name in said or any(programs.gives_up(s, line) for s in scripts)):
            yield lookup.name, (file, line)
        said.discard(lookup.name)
    for name in said if done.exit != 0 and not run.answer.decision else ():
        yield name, place_of_text(host, run.handler, os.path.basename(name))


def _package(host: HookHost, run: HookRun, name: str, place: Place) -> Need | None:
    """None where the module is the plugin's own affair, and installing something would not help its users."""
    if any(script.language == "javascript" for script in host.scripts[run.handler]):
        return _npm_package(host, name, place)
    top, entry = name.partition(".")[0], entry_script(host, run.handler)
    if script_metadata(entry.text) is not None and re.search(
        r"\buv run\b", run.handler.command + entry.lines[0]
    ):
        return None  # uv gives it all that it declares
    if (
        top != name
        or top in sys.stdlib_module_names
        or _LOCAL_MODULE_NAME.fullmatch(top)
        or near_checkout(host, top)
    ):
        return None
    return Need(top, "Python package", f"install the package that provides `{top}` for `python3`", place)


def _npm_package(host: HookHost, name: str, place: Place) -> Need | None:
    with suppress(OSError):
        declared = (host.plugin.target.root / "package.json").read_text(errors="replace")
        if f'"{name.partition("/")[0]}' in declared and host.plugin.gets_packages and name[0] not in "./":
            return Need(name, "npm package", f"{PREPARE}, or `npm ci`", place)
    return None


def near_checkout(host: HookHost, module: str) -> Path | None:
    """A Python module of that name in the author's checkout, or in a folder beside it."""
    root = host.plugin.target.root
    if not module.isidentifier():
        return None
    own = (root / file for file in host.plugin.files if re.search(rf"(^|/){module}(\.py$|/.*\.py$)", file))
    folders = [root, root.parent, root.parent.parent, *root.glob("*/"), *_siblings(host)]
    beside = (
        path
        for folder in folders
        for path in (folder / f"{module}.py", folder / module)
        if os.path.exists(path)
    )
    return next(own, None) or next(beside, None)


def _siblings(host: HookHost) -> list[Path]:
    """The folders beside the plugin that its code names."""
    words = {word for script in host.all_scripts for word in re.findall(r"[\w-]+", script.code)}
    with suppress(OSError):
        return [folder for folder in host.plugin.target.root.parent.iterdir() if folder.name in words]
    return []
