"""The simulated OpenCode. The part that runs a plugin, under Bun, is the TypeScript in `guest/`."""

SURFACE = "opencode"
VERSION = "1.19.5"
HOST = f"OpenCode {VERSION}"
