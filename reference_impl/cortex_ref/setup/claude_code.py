"""Setup for Claude Code: the plugin's hooks, skill and MCP server, in the user's own settings."""

import json
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cortex_ref.profiles import PROFILES
from cortex_ref.setup.config import SettingsFile
from cortex_ref.setup.installation import PLUGINS, fill_in, is_server_command, server_command
from cortex_ref.setup.pending_writes import PendingWrites

NAME = "Claude Code"
PLUGIN = PLUGINS / "claude-code"
SCRIPTS = "cortex-ref/scripts"
SKILL = "cortex-memory"
SERVER = ("mcpServers", "cortex")
TOOL_PREFIX = "mcp__cortex__"
_FOLDER = re.compile(rf"""^(/\S*|'/([^']|'"'"')*)/{SCRIPTS}/|'$""")  # as shlex.quote writes it


def plan(environment: Mapping[str, str], program: str, profile: str) -> PendingWrites:
    chosen = environment.get("CLAUDE_CONFIG_DIR")
    folder = Path(chosen or Path.home() / ".claude").absolute()
    changes = PendingWrites()

    _copy_scripts(changes, folder / SCRIPTS, program, profile)
    skill = (PLUGIN / "skills" / "memory" / "SKILL.md").read_text(encoding="utf-8")
    changes.install(folder / "skills" / SKILL / "SKILL.md", f"{skill}\n")

    settings = SettingsFile(folder / "settings.json", comments=False)
    _set_hooks(settings, folder / SCRIPTS)
    _allow_tools(settings, profile)
    settings.save(changes)

    # The host prefers the file's old name where that still exists.
    old_state, state = folder / ".config.json", (folder if chosen else Path.home()) / ".claude.json"
    servers = SettingsFile(old_state if old_state.exists() else state, comments=False)
    if "url" in servers.get(SERVER, {}):
        changes.note(f"{servers.path} names a remote cortex server, which is kept")
    else:
        _set_server(servers, program, profile)
        servers.save(changes)
    return changes


def _copy_scripts(changes: PendingWrites, scripts: Path, program: str, profile: str) -> None:
    """Outside a plugin, the tools and the skill have other names. The hooks run `cortex` from PATH."""
    texts = {file.name: file.read_text(encoding="utf-8") for file in sorted(PLUGIN.glob("scripts/[!.]*"))}
    protocol = fill_in(texts["_protocol.sh"], "mcp__plugin_cortex_cortex__", TOOL_PREFIX)
    texts["_protocol.sh"] = fill_in(protocol, "cortex:memory", SKILL)
    texts["_helpers.sh"] += f"\nCORTEX_MCP_PROFILE={profile}\nPATH=$scripts/bin:$PATH\n"
    texts["bin/cortex"] = f'#!/bin/sh\nexec {shlex.quote(program)} "$@"\n'
    for name, text in texts.items():
        changes.install(scripts / name, text)


def _set_server(servers: SettingsFile, program: str, profile: str) -> None:
    old = servers.get(SERVER, {})
    words = [old.get("command"), *old["args"]] if isinstance(old.get("args"), list) else None
    if old.keys() & {"command", "args"} and not is_server_command(words):
        servers.overwrites(*SERVER)
    servers.update(
        SERVER, {"type": "stdio", "command": program, "args": server_command(program, profile)[1:]}
    )


def _set_hooks(settings: SettingsFile, scripts: Path) -> None:
    wanted = json.loads((PLUGIN / "hooks" / "hooks.json").read_bytes())["hooks"]
    for groups in wanted.values():
        for handler in (handler for group in groups for handler in group["hooks"]):
            handler["command"] = shlex.quote(str(scripts / Path(handler["command"].strip('"')).name))

    for event in settings.get(("hooks",), {}) | wanted:
        groups, ours = settings.get(("hooks", event), []), wanted.get(event, [])
        if [group for group in groups if _has_ours(group)] != ours:
            if any(hook not in _our_hooks(ours) for hook in _our_hooks(groups)):
                settings.overwrites("hooks", event)
            theirs = [rest for group in groups for rest in _without_ours(group)]
            settings.update(("hooks",), {event: theirs + ours})


def _is_ours(handler: Any) -> bool:
    return isinstance(handler, dict) and f"/{SCRIPTS}/" in str(handler.get("command"))


def _has_ours(group: Any) -> bool:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(handlers, list) and any(map(_is_ours, handlers))


def _our_hooks(groups: list[Any]) -> list[Any]:
    """Each of our handlers in its group, less the scripts' folder, which changes when the home moves."""
    return [
        group | {"hooks": handler | {"command": _FOLDER.sub("", str(handler["command"]))}}
        for group in filter(_has_ours, groups)
        for handler in filter(_is_ours, group["hooks"])
    ]


def _without_ours(group: Any) -> list[Any]:
    """The group with the user's handlers alone, or nothing if it had only ours."""
    if not _has_ours(group):
        return [group]
    handlers = [handler for handler in group["hooks"] if not _is_ours(handler)]
    return [group | {"hooks": handlers}] if handlers else []


def _allow_tools(settings: SettingsFile, profile: str) -> None:
    """The protocol has the agent save unasked, which a prompt for each call would defeat."""
    wanted = [TOOL_PREFIX + tool for tool in PROFILES[profile]]
    stale = [
        TOOL_PREFIX + tool for tools in PROFILES.values() for tool in tools if tool not in PROFILES[profile]
    ]
    allowed = settings.get(("permissions", "allow"), [])
    chosen = {rule.removeprefix(TOOL_PREFIX) for rule in wanted + stale if rule in allowed}
    if chosen and chosen not in map(set, PROFILES.values()):
        settings.overwrites("permissions", "allow")
    kept = [rule for rule in allowed if rule not in stale]
    settings.update(("permissions",), {"allow": kept + [rule for rule in wanted if rule not in kept]})
