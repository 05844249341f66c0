"""What a plugin needed and this machine lacks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from hookproof.common.install_hints import install_hint
from hookproof.hosts.opencode.discover import declared_packages, read_object
from hookproof.hosts.opencode.facts import PROVIDED_PACKAGES
from hookproof.hosts.opencode.imports import package_of
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.stage import installed_packages
from hookproof.hosts.opencode.trace import Call, Error, Trace

NO_PROGRAM = re.compile(
    r"""command not found: ([\w.+-]+)\s|Executable not found in \$PATH: "([^"]+)"|"""
    r"spawn(?:Sync)? ([\w.+-]+) ENOENT|: ([\w.+-]+): (?:command )?not found"
)


@dataclass(frozen=True)
class Need:
    name: str
    kind: str  # program or package
    hint: str


def need_behind(plugin: LoadedPlugin, error: Error) -> Need | None:
    if found := NO_PROGRAM.search(f"{error.stderr}\n{error.message}\n"):
        program = next(filter(None, found.groups()))
        return Need(program, "program", install_hint(program))
    package = package_of(error.specifier)
    if not package or any((folder / package).exists() for folder in installed_packages(plugin).values()):
        return None
    if package in PROVIDED_PACKAGES:
        return Need(package, "package", f"install it beside the plugin: bun add -d {package}")
    if any(package in declared_packages(read_object(f / "package.json")) for f in plugin.package_folders):
        return Need(package, "package", "run `bun install` in the folder of the plugin's package.json")
    return None


def errors(trace: Trace) -> Iterator[tuple[Call | None, Error]]:
    """Each error that the plugin let out of a hook, or out of work that nobody awaits."""
    yield from ((call, call.error) for call in trace.calls if call.error)
    yield from ((note.call, note["error"]) for note in trace.noted("stray"))


def unmet_needs(plugin: LoadedPlugin, trace: Trace) -> list[Need]:
    return list(dict.fromkeys(filter(None, (need_behind(plugin, error) for _, error in errors(trace)))))
