"""A plugin's manifest, and the components that it and the folder conventions bring in."""

import posixpath
from collections.abc import Iterator
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.common.words import closest
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST
from hookproof.hosts.claude_code.loading.components import load_agents, load_commands, load_skills
from hookproof.hosts.claude_code.loading.documents import read_object
from hookproof.hosts.claude_code.loading.hooks import add_hooks, load_hooks_file
from hookproof.hosts.claude_code.loading.listing import add_entry_hooks, read_entries
from hookproof.hosts.claude_code.loading.mcp import add_servers, load_mcp_file
from hookproof.hosts.claude_code.marketplace import entries_for
from hookproof.hosts.command_hooks.plugin import LoadedPlugin

_NOT_LOADED = "the plugin does not load"
_COMPONENT_KEYS = ("hooks", "commands", "agents", "skills", "mcpServers")
# Where authors put a file: where the host looks for it.
_MISPLACED = {
    **{f".claude-plugin/{name}": name for name in ("commands", "agents", "skills", "hooks", ".mcp.json")},
    **dict.fromkeys(("hooks.json", ".claude-plugin/hooks.json", "hooks/hook.json", "hook/hooks.json"), HOOKS),
    "plugin.json": MANIFEST,
}


def load_plugin_files(plugin: LoadedPlugin) -> None:
    manifest = _read_manifest(plugin) if (plugin.target.root / MANIFEST).exists() else None
    declared = _Declared(plugin, manifest or Document(MANIFEST, {}, {}))
    entries = read_entries(plugin)
    declared.others = [_Declared(plugin, entry) for entry in entries]
    listed = [HOOKS] if (plugin.target.root / HOOKS).exists() else []
    for pointer, table in declared.objects("hooks"):
        plugin.loads &= add_hooks(plugin, declared.manifest, pointer, table, "plugin", ".")
    for file in dict.fromkeys([*listed, *declared.paths("hooks")]):
        load_hooks_file(plugin, file)
    add_entry_hooks(plugin, entries)
    for source in (declared, *declared.others):
        for pointer, servers in source.objects("mcpServers"):
            plugin.loads &= add_servers(plugin, source.manifest, pointer, servers)
    for file in dict.fromkeys([*filter(plugin.ships, [".mcp.json"]), *declared.paths("mcpServers")]):
        if file.endswith(".json"):
            load_mcp_file(plugin, file)
    load_skills(plugin, ["skills", *declared.paths("skills")])
    for key, load in (("commands", load_commands), ("agents", load_agents)):
        usual = [] if key in declared.manifest.value else [key]
        load(plugin, [*usual, *(path for path in declared.paths(key) if path.split("/")[0] not in usual)])
    for key in ("outputStyles", "lspServers"):
        declared.paths(key)
    _report_misplaced(plugin, declared.found)


def _read_manifest(plugin: LoadedPlugin) -> Document | None:
    manifest = read_object(plugin, "manifest", MANIFEST, _NOT_LOADED, bom_allowed=True)
    if manifest is None:
        plugin.loads = False
        return None
    value = manifest.value
    for violation in plugin.facts.schema("metadata").violations(value):
        message = f"{violation.message}. The plugin loads, but `claude plugin validate` rejects it."
        plugin.complain(
            "manifest", message, MANIFEST, manifest.line(violation.pointer), "correct it", harmless=True
        )
    violations = plugin.facts.schema("manifest").violations(value)
    for violation in violations:
        message = f"The manifest is invalid: {violation.message}. So {_NOT_LOADED}."
        plugin.complain("manifest", message, MANIFEST, manifest.line(violation.pointer), "correct it")
    if violations:
        plugin.loads = False
        return None
    for key in value:
        if (meant := closest(key, _COMPONENT_KEYS, 0.85)) and meant not in value:
            message = f"The host ignores `{key}` in the manifest."
            plugin.complain("ignored", message, MANIFEST, manifest.line([key]), f"name it `{meant}`")
    plugin.name, plugin.version = value["name"], value.get("version", plugin.version)
    options = value.get("userConfig", {})
    plugin.options = list(options)
    plugin.option_defaults = {
        key: option["default"] for key, option in options.items() if "default" in option
    }
    return manifest


class _Declared:
    """What the manifest lists under a key: paths, objects, or both."""

    def __init__(self, plugin: LoadedPlugin, manifest: Document) -> None:
        self.plugin, self.manifest = plugin, manifest
        self.found: set[str] = set()
        self.others: list[_Declared] = []  # marketplace entries, whose paths are added

    def _items(self, key: str) -> list[tuple[Pointer, Any]]:
        value = self.manifest.value.get(key, [])
        if key == "commands" and isinstance(value, dict):
            return [
                ((key, name), c["source"])
                for name, c in value.items()
                if isinstance(c, dict) and "source" in c
            ]
        return (
            [((key, n), item) for n, item in enumerate(value)]
            if isinstance(value, list)
            else [((key,), value)]
        )

    def objects(self, key: str) -> Iterator[tuple[Pointer, Any]]:
        return ((pointer, item) for pointer, item in self._items(key) if isinstance(item, dict))

    def paths(self, key: str) -> list[str]:
        found: list[str] = []
        for pointer, item in self._items(key):
            if not isinstance(item, str) or "://" in item:
                continue
            path = posixpath.normpath(item)
            if complaint := self._complaint(key, path):
                message = f"`{key}` names {item}, which {complaint[0]}."
                file, line = self.manifest.file, self.manifest.line(pointer)
                self.plugin.complain(
                    "manifest", message, file, line, complaint[1], group=f"{key} {complaint[0]}"
                )
            elif path in found or (key, path) == ("hooks", HOOKS):
                message = (
                    f"`{key}` names {item}, which is loaded already. {HOST} loads it once; "
                    "earlier versions report a duplicate."
                )
                line = self.manifest.line(pointer)
                self.plugin.complain(
                    "manifest", message, self.manifest.file, line, "remove it", harmless=True
                )
            else:
                found.append(path)
        found += (path for other in self.others if key != "hooks" for path in other.paths(key))
        self.found.update(found)
        return found

    def _complaint(self, key: str, path: str) -> tuple[str, str] | None:
        if path.split("/")[0] in ("..", ""):
            return "is outside the plugin's folder", "move it into the plugin"
        if not self.plugin.ships(path):
            if "\0" not in path and posixpath.exists(self.plugin.target.root / path):
                return "users do not get: it is empty, or git ignores it", "commit it"
            return "does not exist", "correct the path, or remove it"
        if key == "skills" and path in self.plugin.files and not (self.plugin.target.root / path).is_dir():
            return "is a file", "name the folder that holds SKILL.md"
        return None


def _report_misplaced(plugin: LoadedPlugin, declared: set[str]) -> None:
    plugin.inspected.add("misplaced")
    root = plugin.target.root
    # A marketplace may name `.claude-plugin` itself as a source. It is then a plugin's own folder.
    if root.name == ".claude-plugin":
        declared = {*declared, "plugin.json"}
    elif entries_for(root / ".claude-plugin"):
        declared = {*declared, *(found for found in _MISPLACED if found.startswith(".claude-plugin/"))}
    for found, wanted in _MISPLACED.items():
        is_declared = any(f"{path}/".startswith(f"{found}/") for path in declared)
        has_its_own = plugin.ships(wanted) or (wanted == HOOKS and plugin.handlers)
        if plugin.loads and plugin.ships(found) and not is_declared and not has_its_own:
            # A root hooks.json or plugin.json may be meant for another host.
            path = root / found
            for_others = (
                "/" not in found and path.is_file() and b"CLAUDE_PLUGIN_ROOT" not in path.read_bytes()
            )
            message = f"The host never looks at {found}."
            plugin.complain("misplaced", message, found, 1, f"move it to {wanted}", harmless=for_others)
