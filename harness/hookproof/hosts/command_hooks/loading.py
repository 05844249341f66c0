"""What the loaders of hosts with a `HostLayout` share: the files that users get, and a project's settings."""

import posixpath
import re
from collections.abc import Callable
from pathlib import Path

from hookproof.common.documents import Document
from hookproof.engine.config import read_config
from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.layout import HOOKS, MANIFESTS, HostLayout
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, Scope
from hookproof.model.results import Target, UntestedPart
from hookproof.sandbox.files import find_shipment

NOT_LOADED = "the plugin does not load"


def load_with(
    layout: HostLayout,
    target: Target,
    facts: HostFacts,
    load_plugin: Callable[[LoadedPlugin], None],
    load_settings: Callable[[LoadedPlugin, str], None],
    also_reads: str = "",
) -> LoadedPlugin:
    """`also_reads` is another host's settings file that this one takes too."""
    root = target.root
    if target.entry is None:
        shipment = find_shipment(root, [layout.manifest, HOOKS], packages_apart=True)
        plugin = LoadedPlugin(target, shipment, read_config(root), "plugin", root.name, facts)
        load_plugin(plugin)
    else:
        entry = target.entry.relative_to(root).as_posix()
        is_own = target.entry.match(layout.settings)
        files = (
            [file.relative_to(root).as_posix() for file in layout.settings_in(root)] if is_own else [entry]
        )
        scope: Scope = "user" if root == Path.home().resolve() else "project"
        used = [name for file in files for name in _used_where_they_lie(root, file)]
        shipment = find_shipment(root, used, nothing_else=scope == "user", packages_apart=True)
        plugin = LoadedPlugin(target, shipment, read_config(root), scope, root.name, facts)
        for file in files if is_own or entry == also_reads else ():
            load_settings(plugin, file)
        if not is_own and entry != also_reads:
            plugin.inspected.add("hooks")
            refuse(
                plugin,
                f"{facts.title} does not read {entry}.",
                entry,
                1,
                f"declare them in {layout.settings}",
            )
    if not plugin.loads:
        plugin.handlers.clear()
        plugin.not_run.clear()
    return plugin


def _used_where_they_lie(root: Path, settings: str) -> list[str]:
    """Git often ignores settings and their scripts. The host's own folder also holds credentials."""
    own = settings.partition("/")[0]
    text = (root / settings).read_text(errors="replace")
    named = re.findall(rf"{re.escape(own)}/[\w./-]+\.(?:sh|py|[cm]?js|ts)\b", text)
    return [settings, *named, *(folder for script in named if (folder := posixpath.dirname(script)) != own)]


def refuse(plugin: LoadedPlugin, message: str, file: str, line: int, fix: str) -> None:
    plugin.loads = False
    plugin.inspected.add("manifest")
    plugin.complain("manifest", message, file, line, fix)


def read_manifest(plugin: LoadedPlugin, *candidates: str, must_parse: bool = True) -> Document | None:
    """The first of them that exists, if the host accepts it."""
    own = MANIFESTS[plugin.target.surface]
    if not (file := next((name for name in candidates if (plugin.target.root / name).is_file()), None)):
        near = next(filter(plugin.ships, [*MANIFESTS.values(), HOOKS]), own)
        refuse(plugin, f"{plugin.facts.title} finds no manifest, so {NOT_LOADED}.", near, 1, f"add {own}")
        return None
    loss = NOT_LOADED if must_parse else "nothing that it names loads"
    if not (manifest := read_object(plugin, "manifest", file, loss)):
        plugin.loads = not must_parse
        return None if must_parse else Document(file, {}, {})
    for violation in plugin.facts.schema("manifest").violations(manifest.value):
        message = f"The manifest is invalid: {violation.message}. So {NOT_LOADED}."
        refuse(plugin, message, file, manifest.line(violation.pointer), "correct it")
    if not plugin.loads:
        return None
    plugin.name = str(manifest.value.get("name") or plugin.name)
    plugin.version = str(manifest.value.get("version") or plugin.version)
    if manifest.value.get("mcpServers"):
        why = f"hookproof starts only hooks as {plugin.facts.title} does"
        plugin.not_run.append(UntestedPart("the MCP servers", why, file, manifest.line(["mcpServers"])))
    return manifest
