"""LSP servers and monitors: programs that the host keeps running, and that hookproof does not start."""

import os
import posixpath
import re
from collections.abc import Iterator
from shlex import join
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.schema import Violation
from hookproof.hosts.claude_code.loading.declared import Declared, why_not_found
from hookproof.hosts.command_hooks.documents import read_checked
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.user_config import options_named
from hookproof.model.results import UntestedPart
from hookproof.source.shell import command_script, commands

LSP_FILE = ".lsp.json"
MONITORS = "monitors/monitors.json"
_OWN_FILE = re.compile(r"\$\{CLAUDE_PLUGIN_ROOT\}/([^$*?{]+)")


def load_lsp_servers(plugin: LoadedPlugin, declared: Declared) -> None:
    sources = (declared, *declared.others)
    tables = [
        (source.manifest, at, table) for source in sources for at, table in source.objects("lspServers")
    ]
    for file in dict.fromkeys([*filter(plugin.ships, [LSP_FILE]), *declared.paths("lspServers")]):
        if document := read_checked(
            plugin, file, "lspServers", "none of its LSP servers load", bom_allowed=True
        ):
            tables.append((document, (), document.value))
    for document, at, table in tables:
        for name, server in table.items():
            command, why = join([server["command"], *server.get("args", ())]), "hookproof has no LSP client"
            _add(plugin, f"LSP server `{name}`", command, why, document, (*at, name))


def load_monitors(plugin: LoadedPlugin, declared: Declared) -> None:
    inline = ((source.manifest, *source.get("monitors")) for source in (declared, *declared.others))
    lists = [(document, at, value) for document, at, value in inline if isinstance(value, list)]
    for file in declared.paths_or("monitors", MONITORS):
        if document := read_checked(plugin, file, "monitors", "none of its monitors start", repeated_names):
            lists.append((document, (), document.value))
    for document, at, monitors in lists:
        for index, monitor in enumerate(monitors):
            what, why = f"monitor `{monitor['name']}`", "the host starts monitors only in its terminal"
            _add(plugin, what, monitor["command"], why, document, (*at, index))
            if options_named(monitor["command"]):
                message = f"The host does not start the {what}, since its command names ${{user_config.*}}."
                line = document.line((*at, index, "command"))
                plugin.complain("manifest", message, document.file, line, "read the value from a file")


def repeated_names(monitors: Any, at: Pointer = ()) -> Iterator[Violation]:
    names = [monitor["name"] for monitor in monitors] if isinstance(monitors, list) else []
    for index, name in enumerate(names):
        if name in names[:index]:
            yield Violation.at((*at, index, "name"), "is the name of another monitor")


def _add(plugin: LoadedPlugin, what: str, command: str, why: str, document: Document, at: Pointer) -> None:
    file, line = document.file, document.line((*at, "command"))
    plugin.not_run.append(UntestedPart(f"the {what}", why, file, line))
    # Only the first command is sure to run. A later one may have been tested for, or built by it.
    for first in commands(command_script(command))[:1]:
        for word in filter(None, (first.words[0], first.script)):
            if not (own := _OWN_FILE.fullmatch(word.text)):
                continue
            path = posixpath.normpath(own[1])
            complaint = why_not_found(plugin, path)
            if (
                not complaint
                and word is first.words[0]
                and not os.stat(plugin.real_path(path)).st_mode & 0o100
            ):
                complaint = "is not executable", f"run `chmod +x {path}`, and commit that"
            if complaint:
                message = f"The {what} runs {path}, which {complaint[0]}."
                may_come = not plugin.ships(path) and (plugin.sets_itself_up or "node_modules/" in path)
                plugin.complain("manifest", message, file, line, complaint[1], harmless=may_come)
