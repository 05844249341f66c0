"""What a marketplace's entries add to a plugin. Several for one folder count as installed together."""

from collections.abc import Sequence
from dataclasses import replace

from hookproof.common.documents import Document
from hookproof.hosts.claude_code.discover import MANIFEST
from hookproof.hosts.claude_code.loading.hooks import add_hooks
from hookproof.hosts.claude_code.loading.options import add_options
from hookproof.hosts.claude_code.loading.rules import manifest_violations
from hookproof.hosts.claude_code.marketplace import entries_for
from hookproof.hosts.command_hooks.plugin import LoadedPlugin

_COMPONENTS = ("commands", "agents", "skills", "hooks", "outputStyles", "themes")


def read_entries(plugin: LoadedPlugin) -> list[Document]:
    """Each with the keys that count: all where it is the manifest, and else the components."""
    entries = [entry for entry in entries_for(plugin.target.root) if _is_valid(plugin, entry)]
    if not (plugin.target.root / MANIFEST).exists():
        plugin.inspected.update(["manifest"] if entries else [])
        for entry in entries[:1]:
            plugin.name = str(entry.value.get("name", plugin.name))
        for entry in entries:
            add_options(plugin, entry)
        return entries
    for entry in entries:
        if entry.value.get("strict") is False and (key := next(filter(entry.value.get, _COMPONENTS), None)):
            plugin.loads = False
            message = (
                f'Its marketplace entry has `{key}` and "strict": false beside a plugin.json, '
                "so the plugin does not load."
            )
            fix = f'remove "strict": false, or `{key}`'
            plugin.complain("manifest", message, entry.file, entry.line(["strict"]), fix)
    return [replace(e, value={k: v for k, v in e.value.items() if k in _COMPONENTS}) for e in entries]


def _is_valid(plugin: LoadedPlugin, entry: Document) -> bool:
    """Its name and its hooks have rules of their own."""
    rest = {key: value for key, value in entry.value.items() if key not in ("name", "hooks")}
    for violation in (violations := manifest_violations(plugin.facts, rest)):
        plugin.loads = False
        plugin.inspected.add("manifest")
        message = f"Its marketplace entry is invalid: {violation.message}. So the plugin cannot be installed."
        plugin.complain("manifest", message, entry.file, entry.line(violation.pointer), "correct it")
    return not violations


def add_entry_hooks(plugin: LoadedPlugin, entries: Sequence[Document]) -> None:
    """They replace the plugin's own: for their events beside a manifest, and else all of them."""
    own, plugin.handlers = plugin.handlers, []
    has_manifest = (plugin.target.root / MANIFEST).exists()
    events = [_add(plugin, entry) for entry in entries]
    for handler in own:
        if not events or not all(handler.event in some if has_manifest else some for some in events):
            plugin.handlers.append(handler)
        elif all((other.event, other.spec) != (handler.event, handler.spec) for other in plugin.handlers):
            message = f"This `{handler.event}` hook never runs: the marketplace entry's `hooks` replace it."
            fix = "declare the plugin's hooks in one place"
            plugin.complain("ignored", message, handler.file, handler.line, fix, harmless=True)


def _add(plugin: LoadedPlugin, entry: Document) -> list[str]:
    """Returns the events that it declares."""
    if not (table := entry.value.get("hooks")):
        return []
    plugin.inspected.add("hooks")
    if not isinstance(table, dict):
        message = "A marketplace entry's `hooks` cannot be a path or a list, so these hooks do not load."
        fix = "write them in the entry as an object, or keep them in hooks/hooks.json alone"
        plugin.complain("hooks", message, entry.file, entry.line(["hooks"]), fix)
        return []
    plugin.loads &= add_hooks(plugin, entry, ("hooks",), table, "plugin", ".")
    if unknown := next((event for event in table if event not in plugin.facts.hook_events), None):
        plugin.loads = False
        message = f"With `{unknown}` among its marketplace entry's events, the plugin cannot be installed."
        plugin.complain("hooks", message, entry.file, entry.line(["hooks", unknown]), "correct or remove it")
    return list(table)
