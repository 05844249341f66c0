"""Claude Code: how it loads a plugin, runs its hooks and reads their answers."""
