"""Load a target as the host would, and keep everything that it would refuse or ignore."""

import os
import re
from pathlib import Path

from hookproof.engine.config import FILE, read_config
from hookproof.hosts.claude_code.discover import HOOKS, MANIFEST
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading.manifest import load_plugin_files
from hookproof.hosts.claude_code.loading.settings import load_settings
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.hosts.command_hooks.packages import has_lockfile
from hookproof.hosts.command_hooks.plugin import LoadedPlugin, Scope
from hookproof.hosts.command_hooks.user_config import misfits
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.sandbox.files import find_shipment

_USER_FOLDERS = ("hooks", "scripts", "skills", "agents", "bin")


def load(target: Target, facts: HostFacts = FACTS) -> LoadedPlugin:
    root = target.root
    scope: Scope = (
        "plugin" if target.entry is None else "user" if root == Path.home().resolve() else "project"
    )
    if target.entry is None:
        installed = ["node_modules"] if has_lockfile(root) else []
        shipment = find_shipment(root, [MANIFEST, HOOKS, *installed], packages_apart=True)
    else:
        # Settings and their scripts are often ignored by git, and are used where they lie.
        entry = target.entry.relative_to(root).as_posix()
        named = re.findall(
            r"\.claude/[\w./-]+\.(?:sh|py|[cm]?js|ts)\b", target.entry.read_text(errors="replace")
        )
        # A script may load its neighbours, but `.claude` itself also holds transcripts and credentials.
        named += [folder for script in named if (folder := os.path.dirname(script)) != ".claude"]
        own = [entry, ".claude/settings.local.json", *named, *(f".claude/{name}" for name in _USER_FOLDERS)]
        shipment = find_shipment(root, own, nothing_else=scope == "user", packages_apart=True)
    plugin = LoadedPlugin(target, shipment, read_config(root), scope, root.name, facts)
    (load_plugin_files if scope == "plugin" else load_settings)(plugin)
    if not plugin.loads:
        plugin.handlers.clear()
        plugin.mcp_servers.clear()
        plugin.not_run.clear()
    for _, why in misfits(plugin, plugin.config.user_config):
        raise UsageError(f"{root / FILE}: under [user_config], {why}")
    return plugin
