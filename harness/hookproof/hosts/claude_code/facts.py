"""The recorded behaviour of one Claude Code version, read from the fixtures."""

import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from hookproof.common.schema import Schema
from hookproof.hosts.claude_code import VERSION
from hookproof_fixtures import ROOT

FOLDER = ROOT / "claude_code" / VERSION

_EVENTS = tomllib.loads((FOLDER / "events.toml").read_text(encoding="utf-8"))
_TOOLS = tomllib.loads((FOLDER / "tools.toml").read_text(encoding="utf-8"))

CONTEXT_LIMIT: int = _EVENTS["context_limit"]
CONTEXT_PREVIEW: int = _EVENTS["context_preview"]
REASON_LIMIT: int = _EVENTS["reason_limit"]
MOST_STOP_BLOCKS: int = _EVENTS["most_stop_blocks"]
NESTED_FIELDS: Mapping[str, Sequence[str]] = _EVENTS["nested_fields"]


@dataclass(frozen=True)
class EventFacts:
    """The keys are explained in events.toml."""

    name: str
    fields: Sequence[str] = ()
    matches: str | None = None
    values: Sequence[str] = ()
    ignores_matcher: bool = False
    timeout: float = _EVENTS["default_timeout"]
    caps_plugin_timeout: bool = False
    plain: Sequence[str] = ()
    context: str | None = None
    message: str | None = None
    block: str | None = None
    reason: str | None = None
    halt: str | None = None
    observed: bool = True
    guards: bool = False
    env_file: bool = False
    out_of_view: bool = False
    hides_errors: bool = False
    answers_the_host: bool = False
    needs_settings: bool = False
    forgives_missing_script: bool = False
    refused_types: Sequence[str] = ()

    @property
    def about_a_tool(self) -> bool:
        return self.matches == "tool_name"

    @property
    def all_fields(self) -> list[str]:
        return [*self.fields, *_EVENTS["common_fields"]]


@dataclass(frozen=True)
class ToolFacts:
    required: Sequence[str] = ()
    optional: Sequence[str] = ()
    response: Sequence[str] | None = None
    sample: Mapping[str, Any] | None = None
    sample_response: Mapping[str, Any] | None = None

    @property
    def inputs(self) -> list[str]:
        return [*self.required, *self.optional]


EVENTS = {name: EventFacts(name, **facts) for name, facts in _EVENTS["events"].items()}
TOOLS = {name: ToolFacts(**facts) for name, facts in _TOOLS["tools"].items()}
TOOL_NAMES: list[str] = [*TOOLS, *_TOOLS["others"]]
TOOL_ALIASES: Mapping[str, str] = _TOOLS["aliases"]
RETIRED_TOOLS: Mapping[str, Sequence[str]] = _TOOLS["retired"]
BUILT_IN_AGENTS: Sequence[str] = _TOOLS["agents"]


@cache
def recording_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (FOLDER / "payloads").iterdir()))


def is_recorded(event: str) -> bool:
    return any(name.partition(".")[0] == event for name in recording_names())


@cache
def recording(name: str) -> Mapping[str, Any]:
    payload: dict[str, Any] = json.loads((FOLDER / "payloads" / f"{name}.json").read_bytes())
    return payload


@cache
def schema(name: str) -> Schema:
    return Schema(json.loads((FOLDER / "schemas" / f"{name}.json").read_bytes()))


def specific_keys(event: str) -> Mapping[str, Any]:
    """The keys that `hookSpecificOutput` can have on this event."""
    keys: Mapping[str, Any] = schema("output").definition["definitions"].get(event, {}).get("properties", {})
    return keys


@cache
def output_schema(event: str) -> Schema:
    general = schema("output").definition
    absent = {"not": {}, "description": f"be left out on {event}, which has none"}
    specific = general["definitions"].get(event, absent)
    return Schema({"type": "object", "properties": {**general["properties"], "hookSpecificOutput": specific}})
