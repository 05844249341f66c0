"""Find the scripts that a plugin's commands and skills run, and the installer that its README names."""

import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from shlex import quote

from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import RunScript
from hookproof.source.markdown import Snippet, shell_snippets
from hookproof.source.reach import LARGEST_SCRIPT
from hookproof.source.shell import command_script, commands
from hookproof.source.syntax import Script, field

ARGUMENT = "sample"  # for whatever the user or the agent would fill in
_INSTALLER = re.compile(r"(?<![a-z])(install|set-?up|init|configure|enable|register)[^/]*$", re.IGNORECASE)
_NO_PLAIN_INSTALL = re.compile(r"^[&|]| -*(list|dry-run|help|force|uninstall|remove)\b")
_DOWNLOADED = re.compile(r"\b(?:curl|wget)\b[^|]*?(/[\w./-]+\.sh)\b")


@dataclass(frozen=True)
class OwnScript:
    step: RunScript
    file: str  # the Markdown that names it
    line: int
    code: tuple[Script, ...]  # the command, and all the plugin's code that it reaches
    is_installer: bool = False  # the user runs it, maybe from a clone and with no plugin installed

    def mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, script.code) for script in self.code)


def own_scripts(plugin: LoadedPlugin) -> list[OwnScript]:
    """Each command once. Play them only in a sandbox that is confined."""
    found = [script for file in plugin.command_files for script in _of_a_command(plugin, file)]
    readmes = [file for file in plugin.shipment.files if file.lower() in ("readme.md", "install.md")]
    if plugin.scope == "plugin":
        installers = (script for file in readmes for script in _installers(plugin, file))
        found += sorted(installers, key=lambda script: len(script.step.command.split()))  # the plainest first
    return list({script.step: script for script in reversed(found)}.values())[::-1]


def a_few_of_each(scripts: Iterable[OwnScript]) -> list[OwnScript]:
    """The first two commands that run each file, since a manual may list dozens."""
    by_file: dict[str, list[OwnScript]] = defaultdict(list)
    for script in scripts:
        by_file[next((code.file for code in script.code if not code.inline), script.file)].append(script)
    return [script for same in by_file.values() for script in same[:2]]


def _text(plugin: LoadedPlugin, file: str) -> str:
    with plugin.real_path(file).open(encoding="utf-8", errors="replace") as opened:
        return opened.read(LARGEST_SCRIPT)


def _of_a_command(plugin: LoadedPlugin, file: str) -> Iterator[OwnScript]:
    text, names = _text(plugin, file), plugin.facts.variables
    base = names.root if plugin.scope == "plugin" else names.project
    offered = re.search(r"^argument-hint:\W*([\w-]+) ?\|", text, re.MULTILINE)  # as in `[on|off]`
    for snippet in shell_snippets(text, ARGUMENT):
        # An agent that finds the variable unset works out the folder.
        command = re.sub(rf"\${base}\b", f"${{{base}}}", snippet.text)
        if skill := plugin.facts.scripts.skill_placeholder:
            command = command.replace(f"${{{skill}}}", f"${{{base}}}/{posixpath.dirname(file)}")
        command = re.sub(r"\$ARGUMENTS(\[\d+\])?", offered[1] if offered else ARGUMENT, command)
        command = re.sub(r"\$\d\b", ARGUMENT, command)
        is_meant = snippet.runs_by_itself or f"${{{base}}}" in command
        if any(_files_run(plugin, command, f"${{{base}}}/")) or (is_meant and _writes_a_file(command)):
            yield _own_script(plugin, command, file, snippet)


def _installers(plugin: LoadedPlugin, file: str) -> Iterator[OwnScript]:
    in_the_clone = f'cd "{plugin.facts.variables.in_braces}" && '
    for snippet in shell_snippets(_text(plugin, file), ARGUMENT):
        command = snippet.text
        if url := _DOWNLOADED.search(command):
            shipped = [name for name in plugin.shipment.files if url[1].endswith(f"/{name}")]
            command = f"bash {quote(max(shipped, key=len))}" if shipped else ""
        command = _without_npm(plugin, re.sub(r"^((git clone|cd) [^&]*&& *)+", "", command))
        if not _NO_PLAIN_INSTALL.search(command) and any(
            map(_INSTALLER.search, _files_run(plugin, command, ""))
        ):
            yield _own_script(plugin, in_the_clone + command, file, snippet, is_installer=True)


def _without_npm(plugin: LoadedPlugin, command: str) -> str:
    """What `npm run NAME`, or `npx` with the plugin's own package, comes down to."""
    if "package.json" not in plugin.files:
        return command
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        package = json.loads(_text(plugin, "package.json"))
        if task := re.fullmatch(r"(?:npm|pnpm|bun) run ([\w:-]+)", command):
            return str(package["scripts"][task[1]])
        if call := re.match(rf"npx (-y |--yes )?{re.escape(package['name'])}(@\S+)?(?!\S)", command):
            programs = package["bin"]
            program = programs if isinstance(programs, str) else [*programs.values(), ""][0]
            return f"node {quote(program)}{command[call.end() :]}"
    return command


def _own_script(
    plugin: LoadedPlugin, command: str, file: str, snippet: Snippet, *, is_installer: bool = False
) -> OwnScript:
    code = plugin.code.reachable_from(Script(file, "bash", command, snippet.line, inline=True))
    return OwnScript(RunScript(command), file, snippet.line, tuple(code), is_installer)


def _files_run(plugin: LoadedPlugin, command: str, prefix: str) -> Iterator[str]:
    """The shipped files that it runs. `prefix` is how it names the plugin's folder."""
    on_path = plugin.facts.scripts.programs
    for simple in commands(command_script(command)):
        path = simple.script.text if simple.script else simple.program
        if not simple.script and "/" not in path:
            path = f"{prefix}{on_path}/{path}" if prefix and on_path else ""
        file = posixpath.normpath(path.removeprefix(prefix))
        is_shipped = path.startswith(prefix) and file in plugin.files
        if is_shipped and (simple.script or os.access(plugin.real_path(file), os.X_OK)):
            yield file


def _writes_a_file(command: str) -> bool:
    return any(
        node.children[0].type in (">", ">>") and not field(node, "destination").startswith("/dev/")
        for node in command_script(command).nodes("file_redirect")
    )
