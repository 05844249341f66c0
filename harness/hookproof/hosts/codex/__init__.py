"""Codex: how it loads a plugin, runs its hooks and reads their answers."""

VERSION = "0.177.4"
HOST = f"Codex {VERSION}"
