"""Copilot CLI: how it loads a plugin, runs its hooks and reads their answers."""

VERSION = "1.0.102"
HOST = f"Copilot CLI {VERSION}"
