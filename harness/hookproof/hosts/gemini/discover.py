"""Recognise a Gemini CLI extension, and a project's settings with hooks."""

from hookproof.hosts.command_hooks.layout import HostLayout

LAYOUT = HostLayout("gemini", ".gemini/settings.json")
