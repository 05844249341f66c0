"""Lay out a scenario's world: the home folder, the project, the installed plugin and the environment."""

import re
from collections.abc import Iterable
from pathlib import Path

from hookproof.fakes.binaries import install_binaries
from hookproof.fakes.planted_files import plant
from hookproof.fakes.world_extras import Folders
from hookproof.hosts.command_hooks.launch import project_variables
from hookproof.hosts.command_hooks.packages import install_packages
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof.hosts.command_hooks.trace import WorldPaths
from hookproof.sandbox.layouts import Layout, Quirk
from hookproof.sandbox.notes import tracing_environment
from hookproof.sandbox.project import GIT_IDENTITY, Projects, set_branch, set_origin, subfolder_of
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof.sandbox.toolchain import Toolchain

_LEGACY_ENCODING = {
    "LANG": "C",
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONIOENCODING": "cp1252:surrogateescape",
}
_LISTS = {"PYTHONPATH": ":", "NODE_OPTIONS": " ", "BUN_OPTIONS": " "}  # each with its separator


def lay_out(folder: Path, plugin: LoadedPlugin, world: HookWorld, projects: Projects) -> WorldPaths:
    home, folders = folder / "home", plugin.facts.folders
    spaced = world.layout == Layout.INSTALLED
    project_is_spaced = Quirk.SPACED_PROJECT in world.quirks or (spaced and plugin.scope == "project")
    project = home / ("my work" if project_is_spaced else "") / world.project_name
    name = _folder_name(plugin.name)
    cache = home / folders.plugins / ("my plugins" if spaced else "plugins")
    own_name = plugin.target.root.name.replace(" ", "-")
    installed = cache / (
        own_name if world.layout == Layout.CHECKOUT else f"{name}/{_folder_name(plugin.version)}"
    )
    install = {"plugin": installed, "project": project, "user": home}[plugin.scope]
    data = home / folders.data.format(name=name)
    made = data if plugin.facts.launch.makes_data_folder else home / folders.own
    for needed in (made, folder / "tmp", folder / "bin", folder / "notes"):
        needed.mkdir(parents=True)
    projects.create(world.project, project)
    set_origin(project, world.origin)
    set_branch(project, world.branch)
    _install(plugin, install, projects.sandboxes, folder)
    (home / ".gitconfig").write_text(GIT_IDENTITY)
    if Quirk.MODULE_PARENT in world.quirks:
        (home / "package.json").write_text('{"type": "module"}\n')
    laid_out = Folders(folder, home, project, install, data)
    plant(world.files, laid_out)
    if world.extras:
        world.extras.furnish(laid_out)
    cwd = subfolder_of(project) if Quirk.SUBFOLDER in world.quirks else project
    places = WorldPaths(folder, home, project, cwd, install, data, home / folders.transcripts)
    if any(option["type"] in ("file", "directory") for option in plugin.options.values()):
        places.made_up_file.parent.mkdir(exist_ok=True)
        places.made_up_file.touch()
    return places


def _install(plugin: LoadedPlugin, install: Path, sandboxes: Sandboxes, folder: Path) -> None:
    if plugin.shipment.unreadable:
        plugin.shipment.require_readable(plugin.text)
    plugin.shipment.copy_to(install)
    if places := plugin.package_places:
        from hookproof.sandbox.scratch_copies import Originals, link_targets

        target_of = link_targets(Originals(plugin.packages.paths), sandboxes, folder)
        install_packages(plugin.shipment.root, places, install, target_of, plugin.text)


def _folder_name(name: str) -> str:
    return re.sub(r"[^\w.-]|^\.|^$", "-", name, flags=re.ASCII)[:100]


def session_environment(
    places: WorldPaths, plugin: LoadedPlugin, world: HookWorld, toolchain: Toolchain, tripwires: Iterable[str]
) -> dict[str, str]:
    """Built from nothing: no variable of the user's reaches a hook."""
    install_binaries(places.world / "bin", toolchain, world.binaries, tripwires, records_jq=world.records_jq)
    declared = {**plugin.config.env, **plugin.env}
    tracing = tracing_environment(places.world)
    own = {name: value for name, value in declared.items() if name not in ("PATH", "HOME", "TMPDIR")}
    return {
        **toolchain.environment(places.world, places.home),
        **tracing,
        **(_LEGACY_ENCODING if Quirk.LEGACY_ENCODING in world.quirks else {}),
        **own,
        # The tracers get in through these, so both values must hold.
        **{n: f"{tracing[n]}{gap}{own[n]}" for n, gap in _LISTS.items() if n in own and n in tracing},
        **plugin.facts.environment,
        **project_variables(plugin.facts.variables, places),
        **world.env,
    }
