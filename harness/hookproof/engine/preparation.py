"""`hookproof prepare`: from paths to what their plugins declare."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from hookproof.dependencies.declared import OXLINT, Dependency, NotFetched
from hookproof.dependencies.scan import runner_dependencies
from hookproof.engine.discovery import found_at, suites_named
from hookproof.engine.registry import installed_hosts
from hookproof.engine.unchecked import Unchecked
from hookproof.model.errors import Blocked, UsageError
from hookproof.model.results import Target
from hookproof.sandbox.files import find_shipment
from hookproof.sandbox.npm_packages import read_manifest
from hookproof.source.reach import Code
from hookproof.source.shell import command_script

_SERVER_LISTS = ("mcp.json", ".mcp.json")


def declared_at(paths: Sequence[str], mcp: Sequence[str]) -> Iterator[tuple[str, list[Dependency]]]:
    """Each plugin's path or server's command, with what it needs."""
    found = [
        pair for path in paths or ([] if mcp else ["."]) for pair in found_at(path, suites_named(()), True)
    ]
    by_path: dict[str, dict[Dependency, None]] = {}
    for target in {(t.path, t.surface, t.entry): t for _, t in found}.values():
        try:
            declared = [*_declared_by(target), *_analysers_for(target)]
        except (UsageError, Blocked, OSError) as error:
            declared = [NotFetched("what it declares", str(error))]
        by_path.setdefault(target.path, {}).update(dict.fromkeys(declared))
    yield from ((path, list(declared)) for path, declared in by_path.items())
    yield from ((command, list(_of_commands(Path.cwd(), [command]))) for command in mcp)


def _declared_by(target: Target) -> Iterator[Dependency]:
    if isinstance(target, Unchecked):
        yield NotFetched("what it declares", str(target.error))
    elif host := next((host for host in installed_hosts() if host.surface == target.surface), None):
        yield from host.commands().dependencies(target)
    else:
        yield from _of_commands(target.root, list(_server_commands(target.root)))


def _analysers_for(target: Target) -> Iterator[Dependency]:
    from hookproof.analysers.javascript import find_oxlint

    if isinstance(target, Unchecked) or find_oxlint():
        return
    files = find_shipment(target.root, packages_apart=True).files
    if any(re.search(r"\.[cm]?[jt]sx?$", file) for file in files):
        yield OXLINT


def _server_commands(root: Path) -> Iterator[str]:
    for name in _SERVER_LISTS:
        servers = read_manifest(root / name).get("mcpServers")
        for server in servers.values() if isinstance(servers, dict) else ():
            if isinstance(server, dict) and isinstance(arguments := server.get("args", []), list):
                yield shlex.join(map(str, [server.get("command", ""), *arguments]))


def _of_commands(root: Path, commands: Sequence[str]) -> Iterator[Dependency]:
    words = (word.strip("'\"").rpartition("}/")[2] for command in commands for word in command.split())
    named = [word for word in words if not word.startswith(("/", "..")) and os.path.isfile(root / word)]
    code = Code(find_shipment(root, [os.path.normpath(word) for word in named], nothing_else=True))
    scripts = [script for command in commands for script in code.reachable_from(command_script(command))]
    return runner_dependencies(root, scripts)
