"""Setup for OpenCode: the managed plugin and the MCP server."""

import json
from collections.abc import Mapping
from pathlib import Path

from cortex_ref.setup.config import SettingsFile
from cortex_ref.setup.installation import PLUGINS, fill_in, is_server_command, server_command
from cortex_ref.setup.pending_writes import PendingWrites

NAME = "OpenCode"
SERVER = ("mcp", "cortex")
# The host merges them all, and an earlier one here wins.
CONFIG_NAMES = ("opencode.jsonc", "opencode.json", "config.json")
UNFILLED = '// Setup fills in this line.\nconst INSTALLED = { binary: "", profile: "" }'


def plan(environment: Mapping[str, str], program: str, profile: str) -> PendingWrites:
    folder = Path(environment.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute() / "opencode"
    changes = PendingWrites()

    source = (PLUGINS / "opencode" / "cortex.ts").read_text(encoding="utf-8")
    filled = f"const INSTALLED = {json.dumps({'binary': program, 'profile': profile})}"
    changes.install(folder / "plugins" / "cortex.ts", fill_in(source, UNFILLED, filled))

    # The specification names the first file. The host reads only the second.
    for config in (SettingsFile(folder / "cortex-mcp.json", comments=True), _host_config(folder)):
        server = config.get(SERVER, {})
        if "url" in server:
            changes.note(f"{config.path} names a remote cortex server, which is kept")
            continue
        if "command" in server and not is_server_command(server["command"]):
            config.overwrites(*SERVER)
        command = server_command(program, profile)
        config.update(SERVER, {"type": "local", "command": command, "enabled": server.get("enabled", True)})
        config.save(changes)
        if server.get("enabled") is False:
            changes.note(f'{config.path} turns the cortex server off; set "enabled" to true to use its tools')
    return changes


def _host_config(folder: Path) -> SettingsFile:
    """The file whose cortex server counts, else the one that the user has."""
    existing = [
        SettingsFile(folder / name, comments=True) for name in CONFIG_NAMES if (folder / name).exists()
    ]
    with_server = [config for config in existing if config.get(SERVER, {})]
    return (with_server or existing or [SettingsFile(folder / "opencode.json", comments=True)])[0]
