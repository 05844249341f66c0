"""The recorded behaviour of the pinned Codex version. It changes files with patches."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hookproof.hosts.codex import VERSION
from hookproof.hosts.command_hooks.facts import HostFacts
from hookproof.model.scenario import Event
from hookproof_fixtures import ROOT

_PATCH = "apply_patch"
_FILE = re.compile(r"^\*\*\* (Add|Update) File: (.*)$", re.MULTILINE)


class CodexFacts(HostFacts):
    def own_fields(self, role: str | None, fields: Mapping[str, Any]) -> dict[str, Any]:
        is_an_edit = role == "Edit" and "tool_input.command" not in fields
        return super().own_fields(role, {"tool_input.old_string": "one", **fields} if is_an_edit else fields)

    def as_sent(self, event: Event) -> Event:
        parts = {f"tool_input.{name}": name for name in self.tools[_PATCH].made_from}
        given = {parts[key]: str(value) for key, value in event.fields.items() if key in parts}
        if event.tool != _PATCH or not given:
            return event
        others = {key: value for key, value in event.fields.items() if key not in parts}
        return replace(event, fields={"tool_input.command": _patch_of(given), **others})

    def shared_call(self, tool: str, tool_input: Any) -> tuple[str, dict[str, Any]]:
        role, given = super().shared_call(tool, tool_input)
        if tool != _PATCH or not (file := _FILE.search(patch := str(given.get("command")))):
            return role, given
        old, new = ("".join(re.findall(rf"(?m)^{sign}(.*\n)", patch)) for sign in ("-", r"\+"))
        if file[1] == "Add":
            return "Write", {"file_path": file[2], "content": new}
        return "Edit", {"file_path": file[2], "old_string": old, "new_string": new}


def _patch_of(given: Mapping[str, str]) -> str:
    def lines(sign: str, key: str, usual: str) -> str:
        return "".join(f"{sign}{line}\n" for line in given.get(key, usual).removesuffix("\n").split("\n"))

    file = given.get("file_path", "a.txt")
    if given.keys() & {"old_string", "new_string"}:
        body = f"Update File: {file}\n@@\n{lines('-', 'old_string', 'one')}{lines('+', 'new_string', 'two')}"
    else:
        body = f"Add File: {file}\n{lines('+', 'content', 'one')}"
    return f"*** Begin Patch\n*** {body}*** End Patch\n"


FACTS = CodexFacts(ROOT / "codex" / VERSION)
