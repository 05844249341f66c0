"""What a plugin needed and this machine lacks."""

from collections.abc import Iterator

from hookproof.dependencies.cache import PREPARE
from hookproof.diagnosis import patterns
from hookproof.diagnosis.needs import UNPREPARED, Need, missing_names, program_need
from hookproof.hosts.opencode.discover import declared_packages, read_object
from hookproof.hosts.opencode.facts import PROVIDED_PACKAGES
from hookproof.hosts.opencode.imports import package_of
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.stage import installed_packages
from hookproof.hosts.opencode.trace import Call, Error, OpenCodeTrace

_NOT_FOUND = patterns.NOT_FOUND_BY_SHELL, patterns.NOT_FOUND_BY_LAUNCHER, patterns.NOT_FOUND_BY_JAVASCRIPT


def missing_programs(said: str) -> list[str]:
    return missing_names(said, *_NOT_FOUND)


def need_behind(plugin: LoadedPlugin, error: Error) -> Need | None:
    if programs := missing_programs(f"{error.stderr}\n{error.message}"):
        return program_need(programs[0])
    if unprepared := patterns.UNPREPARED.search(f"{error.stderr}\n{error.message}"):
        return Need(unprepared[1], UNPREPARED, PREPARE)
    package = package_of(error.specifier)
    if not package or any((folder / package).exists() for folder in installed_packages(plugin).values()):
        return None
    if package in PROVIDED_PACKAGES:
        return Need(package, "package", f"install it beside the plugin: bun add -d {package}")
    if any(package in declared_packages(read_object(f / "package.json")) for f in plugin.package_folders):
        return Need(
            package, "package", f"{PREPARE}, or `bun install` in the folder of the plugin's package.json"
        )
    return None


def errors(trace: OpenCodeTrace) -> Iterator[tuple[Call | None, Error]]:
    """Each error that the plugin let out of a hook, or out of work that nobody awaits."""
    yield from ((call, call.error) for call in trace.calls if call.error)
    yield from ((note.call, note["error"]) for note in trace.noted("stray"))


def unmet_needs(plugin: LoadedPlugin, trace: OpenCodeTrace) -> list[Need]:
    return list(dict.fromkeys(filter(None, (need_behind(plugin, error) for _, error in errors(trace)))))
