"""What this OpenCode version offers a plugin, read from the fixtures."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from hookproof.hosts.opencode import VERSION
from hookproof_fixtures import ROOT

FOLDER = ROOT / "opencode" / VERSION
PAYLOADS = FOLDER / "payloads"
_FACTS = tomllib.loads((FOLDER / "facts.toml").read_text(encoding="utf-8"))

HOOKS: Mapping[str, Mapping[str, Sequence[str]]] = _FACTS["hooks"]
EVENTS: Mapping[str, Sequence[str]] = _FACTS["events"]
TOOLS: Mapping[str, Sequence[str]] = _FACTS["tools"]
REGISTRATIONS: Sequence[str] = _FACTS["registrations"]
PROVIDERS: Sequence[str] = _FACTS["providers"]
CLIENT_METHODS: Sequence[str] = _FACTS["client_methods"]
PROVIDED_PACKAGES: Sequence[str] = _FACTS["provided_packages"]
PART_TYPES: Sequence[str] = _FACTS["part_types"]
CONTEXT: Sequence[str] = _FACTS["context"]
TOOL_CONTEXT: Sequence[str] = _FACTS["tool_context"]
PROJECT: Sequence[str] = _FACTS["project"]
USER_MESSAGE: Sequence[str] = _FACTS["user_message"]

MESSAGE, BEFORE, AFTER = "chat.message", "tool.execute.before", "tool.execute.after"
SYSTEM, COMPACTING = "experimental.chat.system.transform", "experimental.session.compacting"
MCP_TOOL = "notes_save"  # the tool `save` of the server `notes`


def is_recorded(name: str) -> bool:
    return (PAYLOADS / f"{name}.json").is_file()


def recorded(name: str) -> Any:
    """The arguments of one hook call."""
    return json.loads((PAYLOADS / f"{name}.json").read_text(encoding="utf-8"))["args"]
