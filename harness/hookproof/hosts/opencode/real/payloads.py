"""Choose one call of each kind, and replace all in it that differs from run to run."""

import json
import re
from collections.abc import Sequence
from typing import Any

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.trace import OpenCodeTrace

_EVENTS = re.compile(r"(command|file|permission|session|todo|tui)\.")
# The simulation builds these from others.
_LEFT_OUT = (facts.BEFORE, "chat.headers", "tool.definition", "experimental.chat.messages.transform")
_FIXED = {"slug": "example-slug", "system": ["<system prompt of the host>"], "username": "unknown"}
_HOSTS_TEXT = "<text of the host>"
_LONG_TEXTS = ("system", "description", "template", "content")
_VARYING = {
    r"\b[0-9a-f]{40}\b": "0" * 40,
    r"\d{4}-\d\d-\d\dT[\d:.]+Z": "2026-01-01T00:00:00.000Z",
    r"\b\d{13}\b": "1767225600000",
    r"127\.0\.0\.1:\d+": "127.0.0.1:4096",
}


def payloads_in(calls: Sequence[dict[str, Any]], trace: OpenCodeTrace) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    for call in calls:
        if name := _name_of(call, trace):
            chosen.setdefault(f"payloads/{name}.json", _neutral(_plain(call), trace))
    return chosen


def _name_of(call: dict[str, Any], trace: OpenCodeTrace) -> str | None:
    hook, args = call["hook"], call["args"]
    if hook == "event":
        return _name_of_event(args[0]["event"]["type"], args[0]["event"]["properties"].get("info", {}))
    if hook == facts.AFTER:
        tool = "mcp" if args[0]["tool"] == facts.MCP_TOOL else args[0]["tool"]
        return f"{hook}.{tool}{'.nonzero' if args[1].get('metadata', {}).get('exit') else ''}"
    if hook == facts.MESSAGE and args[0]["sessionID"] == trace.session("child"):
        return f"{hook}.subagent"
    return None if hook in _LEFT_OUT else str(hook)


def _name_of_event(kind: str, info: dict[str, Any]) -> str | None:
    """A session is shown as it is without a title at its creation, and with a model after that."""
    if "parentID" in info:
        return f"event.{kind}.subagent" if kind == "session.created" else None
    is_usual = not info or (
        info.get("title", "").startswith("New") if kind == "session.created" else "model" in info
    )
    return f"event.{kind}" if _EVENTS.match(kind) and is_usual else None


def _plain(call: dict[str, Any]) -> Any:
    """Without what hookproof added to the configuration, and without the host's long prompts and rules."""
    if call["hook"] == "config":
        config = call["args"][0]
        config.pop("shell", None)
        for listed in ("plugin", "plugin_origins"):
            config[listed] = config.get(listed, [])[1:]
    if call["hook"] == "setup":
        for entry in (entry for entries in call["args"][0].values() for entry in entries):
            _shorten(entry)
    if call["hook"] != "client":
        return call
    for agent in call["args"].get("app.agents", ()):
        agent["permission"] = agent["permission"][:1]
        for long in ("prompt", "description"):
            agent.pop(long, None)
    return call["args"]


def _shorten(entry: dict[str, Any]) -> None:
    """An agent, a command or a skill of the v2 lists."""
    entry = entry.get("skill", entry)
    entry |= {key: _HOSTS_TEXT for key in _LONG_TEXTS if key in entry}
    entry |= {"permissions": entry["permissions"][:1]} if "permissions" in entry else {}
    if "path" in entry:  # the home is that of the start's first project
        entry["path"] = re.sub(r".*/home(?=/\.config/)", "~", entry["path"])


def _neutral(payload: Any, trace: OpenCodeTrace) -> Any:
    text = trace.masked(json.dumps(payload)).replace("<project>", "/home/user/project")
    text = re.sub(r"~(?=[/\"])", "/home/user", text)
    for pattern, fixed in _VARYING.items():
        text = re.sub(pattern, fixed, text)
    numbers: dict[str, list[str]] = {}

    def renumbered(found: re.Match[str]) -> str:
        seen = numbers.setdefault(found[1], [])
        seen += [found[0]] * (found[0] not in seen)
        return f"{found[1]}_{seen.index(found[0]) + 1:026d}"

    text = re.sub(r"\b(ses|msg|prt|evt|per)_[0-9A-Za-z]{26}\b", renumbered, text)
    return json.loads(
        text,
        object_hook=lambda table: {k: v if v == _HOSTS_TEXT else _FIXED.get(k, v) for k, v in table.items()},
    )
