"""What one version of a host does, as a value that is read from a folder of fixtures.

The shared contracts call events, tools and fields by Claude Code's names, which most hosts have taken over.
Where a host has a name of its own, `role` or `field_names` gives the shared one.
"""

import json
import re
import sys
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from hookproof.common.schema import Schema
from hookproof.hosts.command_hooks.fact_tables import (
    Advice,
    EventFacts,
    HooksFileFacts,
    HostFolders,
    HostVariables,
    LaunchFacts,
    ScriptFacts,
    ToolFacts,
    respelled,
)
from hookproof.hosts.command_hooks.matchers import USUAL, listed_names, matches_any
from hookproof.model.errors import UsageError
from hookproof.model.scenario import Event

_STOP_BLOCKS_TRIED = 9  # where the host never overrules a hook
_MCP_RESULT = {"tool_response": [{"type": "text", "text": "<text>"}]}


class HostFacts:
    """Reads host.toml, events.toml, tools.toml, payloads/ and, if there is one, schemas/output.json."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self._read_host(_toml(folder / "host.toml"))
            self._read_events(_toml(folder / "events.toml"))
            self._read_tools(_toml(folder / "tools.toml"))
            # Names that differ only in case lie in subfolders, for the file systems that ignore it.
            below = (file for path in (folder / "payloads").iterdir() for file in (path, *path.glob("*")))
            self._payloads = {file.stem: file for file in below if file.suffix == ".json"}
            self.recording_names = tuple(sorted(self._payloads))
        except (OSError, tomllib.TOMLDecodeError, KeyError, TypeError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise UsageError(f"cannot read the facts of a host in {folder}: {cause}") from None
        self._output_schemas: dict[str, Schema] = {}
        self._has_output_schema = (folder / "schemas/output.json").exists()

    def _read_host(self, table: Mapping[str, Any]) -> None:
        self.title = f"{table['name']} {table['version']}"
        self.agent: str = table.get("agent", "the agent")
        self.session_events: Sequence[str] = table["session_events"]
        self.variables = HostVariables(**table["variables"])
        self.launch = LaunchFacts(**table.get("launch", {}))
        self.hooks_file = HooksFileFacts(**table.get("hooks_file", {}))
        self.folders = HostFolders(**table["folders"])
        self.scripts = ScriptFacts(**table.get("scripts", {}))
        self.advice = Advice(**table["advice"])
        self.environment: Mapping[str, str] = table.get("environment", {})
        self.install_records: Mapping[str, str] = table.get("install_records", {})
        self.default_recordings: Mapping[str, str] = table.get("default_recordings", {})
        self.field_names: Mapping[str, str] = table.get("field_names", {})  # its own, by the shared ones

    def _read_events(self, table: Mapping[str, Any]) -> None:
        self.context_limit: int = table.get("context_limit", sys.maxsize)
        self.context_unit: str = table.get("context_unit", "characters")
        self.context_preview: int = table.get("context_preview", self.context_limit)
        self.reason_limit: int = table.get("reason_limit", sys.maxsize)
        self.most_stop_blocks: int = table.get("most_stop_blocks", _STOP_BLOCKS_TRIED)
        self.prompts_after_a_stop_block: bool = table.get("prompts_after_a_stop_block", False)
        self.nested_fields: Mapping[str, Sequence[str]] = table.get("nested_fields", {})
        self.events: dict[str, EventFacts] = {}
        usual = {"timeout": table["default_timeout"], "nested_fields": self.nested_fields}
        for name, own in table["events"].items():
            # `like` names tables under [shared], whose keys several events have.
            for like in own.pop("like", ()):
                own = table["shared"][like] | own
            common = own.pop("common_fields", table["common_fields"]) * own.get("is_a_hook", True)
            all_fields = [
                respelled(key, own.get("field_spelling", {})) for key in (*own.get("fields", ()), *common)
            ]
            self.events[name] = EventFacts(name, all_fields=all_fields, **usual | {"role": name} | own)
        self.hook_events = [name for name, event in self.events.items() if event.is_a_hook]

    def _read_tools(self, table: Mapping[str, Any]) -> None:
        self.tools = {name: ToolFacts(**own) for name, own in table["tools"].items()}
        self.tool_names: list[str] = [*self.tools, *table.get("others", ())]
        self.tool_aliases: Mapping[str, str] = table.get("aliases", {})
        self.retired_tools: Mapping[str, Sequence[str]] = table.get("retired", {})
        self.built_in_agents: Sequence[str] = table.get("agents", ())
        self.sample_mcp_tool: str | None = table.get("sample_mcp_tool")
        self.has_unlisted_tools: bool = table.get("has_unlisted_tools", False)
        self.has_uniform_responses: bool = table.get("has_uniform_responses", False)
        self.mcp_name: str = table.get("mcp_name", "mcp__{server}__{tool}")
        self._mcp_result: Mapping[str, Any] = table.get("mcp_result", _MCP_RESULT)
        self.default_tool = self.tool_for("Bash") or next(iter(self.tools), "")

    def event_for(self, role: str) -> str | None:
        return next((name for name, event in self.events.items() if event.role == role), None)

    def tool_for(self, role: str) -> str | None:
        return next(
            (name for name, t in self.tools.items() if role in (t.role or name, *t.other_roles)), None
        )

    def role_of_tool(self, tool: str) -> str:
        return self.tools.get(tool, ToolFacts()).role or tool

    def is_mcp_tool(self, tool: str) -> bool:
        is_foreign = tool.startswith("mcp__") != self.mcp_name.startswith("mcp__")
        return not is_foreign and bool(re.fullmatch(self.mcp_name.format(server=".+", tool=".+"), tool))

    def shared_field(self, field: str) -> str:
        return respelled(field, {own: shared for shared, own in reversed([*self.field_names.items()])})

    def own_fields(self, role: str | None, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Shared fields as the host has them, in a call of the tool with that role or outside any call."""
        names = {
            **self.field_names,
            **self.tools.get(self.tool_for(role or "") or "", ToolFacts()).field_names,
        }
        return {respelled(key, names): value for key, value in fields.items()}

    def result_fields(self, tool: str, text: str) -> dict[str, Any]:
        """Those in which a hook gets this output of the shell or of an MCP tool."""
        if not self.is_mcp_tool(tool):
            return self.own_fields(None, {"tool_response.stdout": text})
        return dict(json.loads(json.dumps(self._mcp_result).replace("<text>", json.dumps(text)[1:-1])))

    def as_sent(self, event: Event) -> Event:
        """Override it for a tool whose input is `made_from` other fields."""
        return event

    def shared_call(self, tool: str, tool_input: Any) -> tuple[str, dict[str, Any]]:
        """The reverse of those two: the role of a call, and its input under the shared names."""
        given = tool_input.items() if isinstance(tool_input, dict) else ()
        shared = {self.shared_field(f"tool_input.{key}").partition(".")[2]: value for key, value in given}
        return self.role_of_tool(tool), shared

    def matches(self, matcher: str, value: str, event: EventFacts | None = None) -> bool:
        """A tool is matched by its aliases too, or else by the one name that the event's dialect has."""
        kind = event.matcher_kind if event else USUAL
        if event and kind == "whole-regex":
            return matches_any(matcher, [event.tool_spelling.get(value, value)], kind)
        if kind == "whole-regex-or-star" and listed_names(matcher) is None:  # only names are looked up
            return matches_any(matcher, [value], kind)
        return matches_any(
            matcher, [value, *(a for a, tool in self.tool_aliases.items() if tool == value)], kind
        )

    def is_recorded(self, event: str) -> bool:
        return any(name.partition(".")[0] == event for name in self.recording_names)

    def variants(self, event: str) -> list[str]:
        return [name.partition(".")[2] for name in self.recording_names if name.startswith(f"{event}.")]

    def recording(self, name: str) -> Mapping[str, Any]:
        return _json(self._payloads[name])

    def schema(self, name: str) -> Schema:
        return _schema(self.folder, name)

    @property
    def _output(self) -> Mapping[str, Any]:
        return self.schema("output").definition if self._has_output_schema else {}

    @property
    def top_keys(self) -> Mapping[str, Any]:
        """The keys that an answer can have at its top level."""
        keys: Mapping[str, Any] = self._output.get("properties", {})
        return keys

    def specific_keys(self, event: str) -> Mapping[str, Any]:
        """The keys that `hookSpecificOutput` can have on this event."""
        keys: Mapping[str, Any] = self._output.get("definitions", {}).get(event, {}).get("properties", {})
        return keys

    def output_schema(self, event: str) -> Schema:
        if event not in self._output_schemas:
            absent = {"not": {}, "description": f"be left out on {event}, which has none"}
            specific = self._output["definitions"].get(event, absent)
            properties = {**self.top_keys, "hookSpecificOutput": specific}
            self._output_schemas[event] = Schema({"type": "object", "properties": properties})
        return self._output_schemas[event]


def _toml(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


@cache
def _json(file: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(file.read_bytes())
    return content


@cache
def _schema(folder: Path, name: str) -> Schema:
    return Schema(_json(folder / "schemas" / f"{name}.json"))
