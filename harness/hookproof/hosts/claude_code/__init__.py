"""Claude Code: how it loads a plugin, runs its hooks and reads their answers."""

VERSION = "2.1.358"
HOST = f"Claude Code {VERSION}"
