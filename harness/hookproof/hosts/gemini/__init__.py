"""Gemini CLI: how it loads a plugin, runs its hooks and reads their answers."""

VERSION = "0.72.0"
HOST = f"Gemini CLI {VERSION}"
