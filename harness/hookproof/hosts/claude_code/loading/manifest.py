"""A plugin's manifest, and the components that it and the folder conventions bring in."""

import posixpath

from hookproof.common.documents import Document
from hookproof.common.schema import Violation
from hookproof.common.words import closest, only_near
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST
from hookproof.hosts.claude_code.loading.components import load_agents, load_commands, load_skills
from hookproof.hosts.claude_code.loading.declared import Declared
from hookproof.hosts.claude_code.loading.extras import load_extras
from hookproof.hosts.claude_code.loading.hooks import add_hooks, load_hooks_file
from hookproof.hosts.claude_code.loading.listing import add_entry_hooks, read_entries
from hookproof.hosts.claude_code.loading.mcp import add_servers, load_mcp_file
from hookproof.hosts.claude_code.loading.options import add_options, report_unset_options
from hookproof.hosts.claude_code.loading.programs import (
    LSP_FILE,
    MONITORS,
    load_lsp_servers,
    load_monitors,
)
from hookproof.hosts.claude_code.loading.rules import manifest_violations
from hookproof.hosts.claude_code.loading.stray_guards import refuse_stray_guards
from hookproof.hosts.claude_code.marketplace import entries_for
from hookproof.hosts.command_hooks.documents import read_object
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import UntestedPart

_NOT_LOADED = "the plugin does not load"
_COMPONENT_KEYS = ("hooks", "commands", "agents", "skills", "mcpServers", "lspServers", "userConfig")
_FREE_FORM = ("hooks", "metadata", "mcpServers", "lspServers")
# Where authors put a file: where the host looks for it.
_MISPLACED = {
    **{f".claude-plugin/{name}": name for name in ("commands", "agents", "skills", "hooks", ".mcp.json")},
    **dict.fromkeys(("hooks.json", ".claude-plugin/hooks.json", "hooks/hook.json", "hook/hooks.json"), HOOKS),
    **dict.fromkeys((".claude-plugin/monitors/monitors.json", ".claude-plugin/monitors.json"), MONITORS),
    f".claude-plugin/{LSP_FILE}": LSP_FILE,
    "plugin.json": MANIFEST,
}


def load_plugin_files(plugin: LoadedPlugin) -> None:
    manifest = _read_manifest(plugin) if (plugin.target.root / MANIFEST).exists() else None
    declared = Declared(plugin, manifest or Document(MANIFEST, {}, {}))
    entries = read_entries(plugin)
    declared.others = [Declared(plugin, entry) for entry in entries]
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
        else:
            plugin.not_run.append(UntestedPart(f"the MCP bundle {file}", "hookproof opens no bundle", file))
    load_skills(plugin, ["skills", *declared.paths("skills")])
    for key, load in (("commands", load_commands), ("agents", load_agents)):
        load(plugin, declared.paths_or(key, key))
    if plugin.loads:
        load_lsp_servers(plugin, declared)
        load_monitors(plugin, declared)
        load_extras(plugin, declared)
        report_unset_options(plugin)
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
    violations = [] if "name" in value else [Violation.at((), "lacks `name`")]
    violations += manifest_violations(plugin.facts, value)
    for violation in violations:
        message = f"The manifest is invalid: {violation.message}. So {_NOT_LOADED}."
        plugin.complain("manifest", message, MANIFEST, manifest.line(violation.pointer), "correct it")
    if violations or refuse_stray_guards(plugin, "manifest", manifest, _FREE_FORM):
        plugin.loads = False
        return None
    for key in value:
        if (meant := closest(key, _COMPONENT_KEYS, 0.85)) and meant not in value:
            message = f"The host ignores `{key}` in the manifest."
            line = manifest.line([key])
            edits = plugin.editor(MANIFEST).rename_key(line, key, only_near(key, _COMPONENT_KEYS))
            plugin.complain("ignored", message, MANIFEST, line, f"name it `{meant}`", edits=edits)
    plugin.name, plugin.version = value["name"], value.get("version", plugin.version)
    plugin.has_dependencies = bool(value.get("dependencies") or value.get("optionalDependencies"))
    add_options(plugin, manifest)
    if "types" in value and not plugin.ships(posixpath.normpath(value["types"])):
        message = f"`types` names {value['types']}, which is missing. `claude plugin validate` rejects that."
        plugin.complain("manifest", message, MANIFEST, manifest.line(["types"]), "add it", harmless=True)
    return manifest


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
