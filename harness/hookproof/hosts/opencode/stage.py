"""Lay out a scenario's world, and write the script that the guest plays."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

from hookproof.dependencies.cache import prepared_modules
from hookproof.fakes.binaries import install_binaries
from hookproof.fakes.planted_files import plant
from hookproof.fakes.world_extras import STEP_FILE, Folders
from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.commands import declared_commands
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.scenario import OpenCodeScenario, OpenCodeWorld, ToolCall, Turn
from hookproof.model.trace import stand_ins_for
from hookproof.sandbox.box import GUEST
from hookproof.sandbox.notes import tracing_environment
from hookproof.sandbox.project import GIT_IDENTITY, ProjectKind, Projects, set_branch, set_origin
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof.sandbox.scratch_copies import Originals, link_targets
from hookproof.sandbox.toolchain import Toolchain

_API = "@opencode-ai/plugin"
_STAND_INS = {_API: (_API, f"{_API}/tool", f"{_API}/v2/promise", f"{_API}/v2/effect"), "zod": ("zod",)}
_PLAIN_BUILTINS = {"fs", "path", "os", "url", "crypto", "util", "bun"}
_OFFERED_TOOLS = ("bash", "read", "glob", "grep", "edit", "write", "task", "webfetch", "todowrite", "skill")


@dataclass(frozen=True)
class WorldPaths:
    world: Path
    home: Path
    project: Path
    install: Path  # the copy of the plugin's base

    @property
    def notes(self) -> Path:
        return self.world / "notes"

    @property
    def records(self) -> Path:
        return self.world / "host/records.jsonl"

    def stand_ins(self) -> dict[str, str]:
        install = self.install if self.install != self.project else None
        return stand_ins_for(
            {"<plugin>": install, "<project>": self.project, "~": self.home, "<scratch>": self.world}
        )


def lay_out(
    folder: Path, plugin: LoadedPlugin, world: OpenCodeWorld, projects: Projects, *, is_real: bool = False
) -> WorldPaths:
    home = folder / "home"
    project = home / ("my work" if world.spaced else "work") / world.project_name
    installed = home / ".config/opencode" / ("my plugins" if world.spaced else "my-plugins")
    places = WorldPaths(folder, home, project, project if plugin.is_project else installed)
    for needed in (
        home / ".config/opencode",
        folder / "tmp",
        folder / "bin",
        places.notes,
        places.records.parent,
    ):
        needed.mkdir(parents=True)
    can_see_git = (
        is_real or world.extras or _uses_libraries(plugin) or re.search(r"(?i)git|spawn|\$`", plugin.text)
    )
    projects.create(world.project if can_see_git else ProjectKind.NO_GIT, project)
    for other in world.other_projects:
        projects.create(world.project if can_see_git else ProjectKind.NO_GIT, home / other)
    set_origin(project, world.origin)
    set_branch(project, world.branch)
    plugin.shipment.copy_to(places.install)
    _link_packages(plugin, places, projects.sandboxes)
    (home / ".gitconfig").write_text(GIT_IDENTITY)
    laid_out = Folders(folder, home, project, places.install)
    plant(world.files, laid_out)
    if world.extras:
        world.extras.furnish(laid_out)
    return places


def installed_packages(plugin: LoadedPlugin) -> dict[Path, Path]:
    """Each node_modules that the plugin sees, by the folder that holds it, innermost first."""
    found = {folder: prepared_modules(folder) or folder / "node_modules" for folder in plugin.package_folders}
    return {folder: path.resolve() for folder, path in found.items() if path.is_dir()}


def _link_packages(plugin: LoadedPlugin, places: WorldPaths, sandboxes: Sandboxes) -> None:
    prepared = set(filter(None, map(prepared_modules, plugin.package_folders)))
    target_of = link_targets(Originals(plugin.installed.paths | prepared), sandboxes, places.world)
    outside = iter(folder for folder in places.install.parents if folder.is_relative_to(places.world))
    for folder, packages in installed_packages(plugin).items():
        inside = folder.is_relative_to(plugin.base)
        with suppress(FileExistsError, FileNotFoundError, StopIteration):
            holder = places.install / folder.relative_to(plugin.base) if inside else next(outside)
            (holder / "node_modules").symlink_to(target_of(packages))


def environment(places: WorldPaths, world: OpenCodeWorld, toolchain: Toolchain) -> dict[str, str]:
    """Built from nothing: no variable of the user's reaches the plugin."""
    programs = places.world / "bin"
    install_binaries(programs, toolchain, world.binaries, records_jq=False)
    return {
        **toolchain.environment(places.world, places.home),
        **tracing_environment(places.world),
        "HOOKPROOF_NOTES": str(places.notes),
        "AGENT": "1",
        "OPENCODE": "1",
        "OPENCODE_PID": "1",
        "BUN_RUNTIME_TRANSPILER_CACHE_PATH": "0",
        "DO_NOT_TRACK": "1",
        **world.made_up,
        **{name: value.replace("{bin}", str(programs)) for name, value in world.env.items()},
    }


def _uses_libraries(plugin: LoadedPlugin) -> bool:
    return not {name.removeprefix("node:") for name in plugin.packages} <= {*_PLAIN_BUILTINS, *_STAND_INS}


def write_script(
    plugin: LoadedPlugin, scenario: OpenCodeScenario, places: WorldPaths, **more: object
) -> Path:
    project = facts.recorded("init")[0]["project"] | {"worktree": str(places.project)}
    if scenario.world.project == ProjectKind.NO_GIT:
        project = {key: value for key, value in project.items() if key != "vcs"} | {
            "id": "global",
            "worktree": "/",
        }
    installed = installed_packages(plugin).values()
    absent = (name for name in _STAND_INS if not any(os.path.isdir(folder / name) for folder in installed))
    has_commands = any(isinstance(step, Turn) and step.arguments is not None for step in scenario.steps)
    script = {
        "records": str(places.records),
        "payloads": str(facts.PAYLOADS),
        "sockets": str(GUEST / "sockets.cjs"),
        "lookups": str(GUEST / "lookups.cjs"),
        "install": str(places.install),
        "home": str(places.home),
        "directory": str(places.project),
        "project": project,
        "modules": [
            {"file": plugin.name_of(m.path), "options": m.options} for m in plugin.modules if not m.tool
        ],
        "toolFiles": plugin.tool_files,
        "isPackage": plugin.is_package,
        "standIns": [specifier for name in absent for specifier in _STAND_INS[name]],
        # Watching Node's own modules means loading them, which would double the start of most plugins.
        "usesLibraries": _uses_libraries(plugin),
        "usesStreams": bool(re.search(r"\bstd(out|err)\s*[.?!]", plugin.text)),
        "runsOwnTools": scenario.runs_own_tools,
        "mcpServers": dict(scenario.world.mcp_servers),
        "commands": declared_commands(places.home, places.project) if has_commands else {},
        "providers": scenario.world.providers,
        "credential": scenario.world.credential,
        "slow": scenario.world.slow,
        "oneAtATime": scenario.one_at_a_time,
        "hookLimit": plugin.config.hook_limit,
        "hooks": facts.HOOKS,
        "offeredTools": _OFFERED_TOOLS,
        "clientMethods": facts.CLIENT_METHODS,
        "focuses": list(map(asdict, scenario.focuses)),
        "supplied": list(map(asdict, scenario.supplied)),
        "stepFile": scenario.world.extras and str(places.world / STEP_FILE),
        "steps": scenario.steps,
        **more,
    }
    path = places.records.with_name("script.json")
    text = json.dumps(script, default=_as_data)
    for name, folder in {"<project>": places.project, "<home>": places.home}.items():
        text = text.replace(name, json.dumps(str(folder))[1:-1])
    path.write_text(text)
    return path


def _as_data(value: Any) -> dict[str, Any]:
    assert is_dataclass(value)
    data = {"kind": type(value).__name__} | {key.name: getattr(value, key.name) for key in fields(value)}
    if isinstance(value, Turn):
        data["parts"] = [
            {"type": "text", "text": part} if isinstance(part, str) else part for part in value.parts
        ]
    if isinstance(value, ToolCall):
        name = ".".join(filter(None, (facts.AFTER, value.tool, value.variant)))
        data["recording"] = (
            name if value.tool in facts.TOOLS and facts.is_recorded(name) else f"{facts.AFTER}.mcp"
        )
    return data
