"""What, by its code alone, keeps a handler's command from reaching its script or running it."""

import os
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from hookproof import Finding
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import entry_script
from hookproof.hosts.command_hooks.plugin import Hook, LoadedPlugin
from hookproof.model.edit import Edits
from hookproof.model.results import Status
from hookproof.sandbox.guest.hookproof_runners.calls import script_metadata
from hookproof.source.bashisms import bashisms
from hookproof.source.reach import interpreter_of
from hookproof.source.shell import commands
from hookproof_contracts.command_hooks.gathering.edits import anchored_path
from hookproof_contracts.command_hooks.gathering.matching_events import command_that_fires
from hookproof_contracts.command_hooks.gathering.placeholders import unfilled_placeholders
from hookproof_contracts.command_hooks.gathering.references import Reference, references

ANY_PROJECT_HAS = re.compile(
    r"(?i)(readme|claude|agents|license|changelog|todo|package|version)(\.\w+)?|\..*"
)
_PERSONAL = re.compile(r"/(Users|home)/[^/]+/|/root/|/opt/homebrew/|[A-Z]:[\\/]")


class Barrier(Enum):
    PLACEHOLDER = auto()
    MISSING = auto()
    UNSHIPPED = auto()
    NOT_RUNNABLE = auto()
    RELATIVE = auto()
    DIALECT = auto()
    AUTHOR_PATH = auto()


@dataclass(frozen=True)
class Obstacle:
    handler: Hook
    barrier: Barrier
    finding: Finding


Found = tuple[Barrier, Finding]


def obstacles(host: HookHost, handler: Hook) -> Iterator[Obstacle]:
    rerun = command_that_fires(handler, host.plugin)
    found = [
        (Barrier.PLACEHOLDER, Finding(message, handler.file, line, fix))
        for message, fix, line in unfilled_placeholders(host, handler)
    ]
    for reference in () if found else references(host, handler):
        found += _of_reference(host, reference)
    for barrier, finding in (*found, *_dialect(host, handler)):
        is_its_start = barrier in (Barrier.MISSING, Barrier.NOT_RUNNABLE, Barrier.PLACEHOLDER)
        if (
            (harm := handler.facts.fails_closed)
            and is_its_start
            and len([*commands(handler.script)]) == 1
            and _is_in_the_command(host, handler, finding)
        ):
            finding = replace(
                finding, message=f"{finding.message} On {handler.event}, that {harm}.", group=harm
            )
        needs_a_cd = rerun and barrier == Barrier.RELATIVE and host.plugin.scope != "plugin"
        command = f"{rerun} --quirk subfolder" if needs_a_cd else rerun
        yield Obstacle(handler, barrier, replace(finding, rerun=command))


def _is_in_the_command(host: HookHost, handler: Hook, finding: Finding) -> bool:
    """Or in the first line of its script, so that the hook does not get to choose its exit code."""
    return (finding.file, finding.line) in (
        (handler.file, handler.line),
        (entry_script(host, handler).file, 1),
    )


def anchor_of(plugin: LoadedPlugin) -> str:
    """What a path to one of its own files should start with."""
    names = plugin.facts.variables
    return {"plugin": names.in_braces, "project": names.project_folder, "user": "$HOME"}[plugin.scope]


def _of_reference(host: HookHost, reference: Reference) -> Iterator[Found]:
    plugin, path, anchor = host.plugin, reference.path, anchor_of(host.plugin)

    def here(
        barrier: Barrier, message: str, fix: str, status: Status | None = None, group: str | None = None
    ) -> Found:
        return barrier, Finding(
            message, reference.script.file, reference.line, fix, status=status, group=group
        )

    if reference.base == "absolute":
        is_checkout = Path(path).is_relative_to(plugin.target.root)
        if (is_checkout or _PERSONAL.match(path)) and plugin.scope != "user" and not reference.optional:
            message = f"`{path}` is a path on one machine, which other users do not have."
            yield here(
                Barrier.AUTHOR_PATH,
                message,
                f"use {anchor}, or find the program on PATH",
                group="/".join(path.split("/")[:3]),
            )
    elif reference.base == "install" and plugin.ships(path):
        yield from _not_runnable(host, reference)
    elif reference.base == "install" and not reference.optional:
        is_own_state = reference.script is not reference.handler.script and (
            reference.role == "read" or re.search(r"node_modules|venv", path)
        )
        if os.path.exists(plugin.target.root / path) and plugin.scope == "plugin":
            why = "lies outside the plugin's folder" if path.startswith("..") else "is ignored by git"
            message = f"`{path}` {why}, so it is not there once the plugin is installed."
            yield here(Barrier.UNSHIPPED, message, "ship it inside the plugin's folder")
        elif not is_own_state and not os.path.exists(plugin.target.root / path):
            yield here(
                Barrier.MISSING,
                f"`{path}` does not exist in the {plugin.noun}.",
                "add the file, or correct the path",
            )
    elif reference.base != "install" and not reference.optional:
        beside_script = posixpath.normpath(posixpath.join(posixpath.dirname(reference.script.file), path))
        own = next((file for file in (path, beside_script) if file in plugin.files), None)
        if own and not (reference.role == "read" and ANY_PROJECT_HAS.fullmatch(path)):
            folder = "the session's current folder" if reference.base == "relative" else "the user's project"
            works_at_first = plugin.scope != "plugin" and own == path
            message = f"`{reference.written}` is looked for in {folder}" + (
                f", which changes when {host.facts.agent} runs `cd`."
                if works_at_first
                else ", and not in the plugin."
                if plugin.scope == "plugin"
                else ", and not beside the script."
            )
            never_moves = works_at_first and reference.handler.role == "SessionStart"
            status: Status | None = "warn" if never_moves else None
            barrier, found = here(Barrier.RELATIVE, message, f'write "{anchor}/{own}"', status, folder)
            yield barrier, replace(found, edits=anchored_path(plugin, reference, f"{anchor}/{own}"))
        elif reference.base == "relative" and reference.role != "read":
            word, _, rest = path.partition("/")
            if re.fullmatch(r"[A-Z_]{4,}|__\w+__|@\w+@", word) and rest in plugin.files:
                message = f"Nothing fills in the bare word `{word}`, so `{rest}` is never found."
                yield here(Barrier.PLACEHOLDER, message, f'write "{anchor}/{rest}"', group=word)


def _not_runnable(host: HookHost, reference: Reference) -> Iterator[Found]:
    file, path = reference.path, host.plugin.target.root / reference.path
    if reference.role == "read" or not path.is_file():
        return
    with path.open("rb") as opened:
        start = opened.read(4096)
    first_line = start.partition(b"\n")[0].decode(errors="replace")

    def refusal(
        message: str, fix: str, barrier: Barrier = Barrier.NOT_RUNNABLE, *, edits: Edits = ()
    ) -> Found:
        return barrier, Finding(message, file, 1, fix, group=message, edits=edits)

    executed = reference.role == "executed"
    is_shell = reference.interpreter in ("sh", "bash", "dash", ".", "source") or (
        executed and file.endswith(".sh")
    )
    if executed and not os.access(path, os.X_OK):
        yield refusal(
            "The file is not executable, so the hook exits 126.",
            f"chmod +x {file}, and commit that",
            edits=host.plugin.editor(file).set_run_bit(),
        )
    if "uv" in (reference.interpreter, executed and interpreter_of(first_line)):
        try:
            tomllib.loads(script_metadata(start.decode(errors="replace")) or "")
        except tomllib.TOMLDecodeError as error:
            yield refusal(
                f"uv refuses the script: its `# /// script` block is not TOML: {error}.", "correct it"
            )
    if first_line.endswith("\r") and (is_shell or (executed and first_line.startswith("#!"))):
        yield refusal(
            "The file has Windows line endings, which break it.",
            "save it with LF, and set `eol=lf` in git",
            edits=host.plugin.editor(file).use_unix_line_endings(),
        )
    elif executed and first_line.startswith("\ufeff#!"):
        yield refusal(
            "A byte order mark hides the `#!` line.",
            "save it without a byte order mark",
            edits=host.plugin.editor(file).remove_bom(),
        )
    elif (
        executed and not first_line.startswith("#!") and file.endswith((".py", ".js", ".mjs", ".cjs", ".ts"))
    ):
        yield refusal(
            f"The file has no `#!` line, so {host.facts.launch.shell} runs it.",
            "add a `#!` line, or name the interpreter",
        )
    elif (
        executed
        and (shebang := re.match(r"#!\s*(/\S+)", first_line))
        and not re.match("(/usr)?/bin/", shebang[1])
    ):
        message = f"`{shebang[1]}` is a path on one machine, which other users do not have."
        if _PERSONAL.match(shebang[1]) or not os.path.exists(shebang[1]):
            yield refusal(message, f"use #!/usr/bin/env {interpreter_of(first_line)}", Barrier.AUTHOR_PATH)


def _dialect(host: HookHost, handler: Hook) -> Iterator[Found]:
    for script in host.scripts[handler]:
        if found := min(bashisms(script), key=lambda pair: pair[0].start_byte, default=None):
            node, construct = found
            fix = "move it to a script that starts with #!/usr/bin/env bash"
            if not script.inline:
                fix = "start it with #!/usr/bin/env bash and do not run it with `sh`, or write POSIX shell"
            message = (
                f"This code runs under /bin/sh, which is dash on Debian and Ubuntu, where {construct} fails."
            )
            yield Barrier.DIALECT, Finding(message, script.file, script.line(node), fix)
