"""Recognise a Copilot CLI plugin, and a project's hooks."""

from hookproof.hosts.command_hooks.layout import HostLayout

ROOT_MANIFEST = "plugin.json"
LAYOUT = HostLayout("copilot", ".github/hooks/*.json", other_marks=[ROOT_MANIFEST])
