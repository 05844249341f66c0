"""`hookproof.toml`, which an author keeps in the plugin's folder."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.common.schema import Schema
from hookproof.common.words import suggestion
from hookproof.model.cost import MEASURES, MOMENTS
from hookproof.model.errors import UsageError

FILE = "hookproof.toml"
FORMAT = 1

_NAME = {"type": "string", "pattern": r"^[A-Za-z_][A-Za-z0-9_]*$", "description": "be the name of a variable"}
_VARIABLES = {
    "type": "object",
    "propertyNames": _NAME,
    "additionalProperties": {"type": "string", "pattern": r"^[^\x00]*$", "description": "be text"},
}
_SECONDS = {
    "type": "number",
    "exclusiveMinimum": 0,
    "maximum": 3600,
    "description": "be a number of seconds, up to 3600",
}
_LIMIT = {"type": "number", "minimum": 0, "description": "be a number, from 0"}
_LIMITS = {"type": "object", "properties": dict.fromkeys(MEASURES, _LIMIT)}
_KEYS: dict[str, Any] = {
    "format": {"const": FORMAT, "description": f"be {FORMAT}, since this hookproof reads format {FORMAT}"},
    "budget": {"type": "object", "properties": dict.fromkeys(MOMENTS, _LIMITS)},
    "env": _VARIABLES,
    "exclude": {
        "type": "array",
        "items": {"type": "string", "pattern": r"\S", "description": "be a pattern"},
    },
    "hook_limit": _SECONDS,
    "min_coverage": {"type": "number", "minimum": 0, "maximum": 100, "description": "be from 0 to 100"},
    "intended_stop_loop": {"type": "boolean"},
    "mcp": {
        "type": "object",
        "properties": {
            "call": {"type": "array", "items": {"type": "string"}},
            "programs": {"type": "object", "additionalProperties": {"type": "string", "minLength": 1}},
            "env": _VARIABLES,
            "start_limit": _SECONDS,
            "call_limit": _SECONDS,
        },
    },
    "sdk": {
        "type": "object",
        "properties": {
            "host_version": {
                "type": "string",
                "pattern": r"^[0-9]{1,9}\.[0-9]{1,9}(\.[0-9]+)?\Z",
                "description": 'be a version in quotes, such as "1.6" or "1.6.1"',
            }
        },
    },
    "port": {
        "type": "object",
        "required": ["variable", "default"],
        "properties": {
            "variable": _NAME,
            "default": {"type": "integer", "minimum": 1, "maximum": 65535, "description": "be a port number"},
            "ignored": {"type": "array", "items": _NAME},
        },
    },
    "user_config": {"type": "object"},  # the plugin's manifest says what it may hold
    "privacy": {
        "type": "object",
        "required": ["tag"],
        "properties": {
            "tag": {"type": "string", "pattern": r"^[\w-]+$", "description": "be a name without < >"}
        },
    },
}
_SCHEMA = Schema({"type": "object", "properties": _KEYS})


@dataclass(frozen=True)
class PortRule:
    variable: str
    default: int
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True)
class McpConfig:
    call: tuple[str, ...] = ()  # globs of tools that may be called although they are not confined
    env: Mapping[str, str] = field(default_factory=dict)
    programs: Mapping[str, str] = field(default_factory=dict)  # what stands in for a declared command
    start_limit: float = 30  # seconds
    call_limit: float = 10


@dataclass(frozen=True)
class Config:
    hook_limit: float = 10  # seconds that a hook without a `timeout` may run
    intended_stop_loop: bool = False
    port: PortRule | None = None
    private_tag: str | None = None
    sdk_host_version: str | None = None
    mcp: McpConfig = field(default_factory=McpConfig)
    exclude: tuple[str, ...] = ()  # patterns, as in .gitignore, of folders that are not searched for plugins
    min_coverage: float | None = None  # percent
    env: Mapping[str, str] = field(default_factory=dict)  # what a user would have exported, for command hooks
    user_config: Mapping[str, Any] = field(default_factory=dict)  # values for the plugin's options
    budget: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by moment, then by measure


def read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    """Its text and its values. Both are empty if there is no such file."""
    try:
        return (text := path.read_text(encoding="utf-8-sig")), tomllib.loads(text)
    except FileNotFoundError:
        return "", {}
    except UnicodeDecodeError:
        raise UsageError(f"{path}: save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: {error}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}: it is nested too deeply, or holds a number that is too long") from None


def read_config(root: Path) -> Config:
    path = root / FILE
    if not (values := read_toml(path)[1]):
        return Config()
    if values.get("format", FORMAT) == FORMAT:
        refuse_unknown_keys(str(path), values, _KEYS)
    for violation in _SCHEMA.violations(values):
        raise UsageError(f"{path}: {violation.message}")
    _refuse_nan(path, values, _KEYS)
    mcp, port = values.get("mcp", {}), values.get("port")
    return Config(
        values.get("hook_limit", Config.hook_limit),
        values.get("intended_stop_loop", Config.intended_stop_loop),
        PortRule(port["variable"], int(port["default"]), tuple(port.get("ignored", ()))) if port else None,
        values.get("privacy", {}).get("tag"),
        values.get("sdk", {}).get("host_version"),
        McpConfig(**{**mcp, "call": tuple(mcp.get("call", ()))}),
        tuple(values.get("exclude", ())),
        values.get("min_coverage"),
        values.get("env", {}),
        values.get("user_config", {}),
        values.get("budget", {}),
    )


def _refuse_nan(path: Path, table: dict[str, Any], known: dict[str, Any], prefix: str = "") -> None:
    """It passes every bound of a schema."""
    for key, value in table.items():
        if isinstance(value, float) and math.isnan(value):
            raise UsageError(f"{path}: `{prefix}{key}` must {known[key]['description']}")
        if isinstance(value, dict) and "properties" in known[key]:
            _refuse_nan(path, value, known[key]["properties"], f"{prefix}{key}.")


def refuse_unknown_keys(path: str, table: dict[str, Any], known: dict[str, Any], prefix: str = "") -> None:
    for key, value in table.items():
        if key not in known:
            hint = " (move it above the first [table])" if prefix and key in _KEYS else suggestion(key, known)
            raise UsageError(f"{path}: unknown key `{prefix}{key}`{hint}")
        if isinstance(value, dict) and "properties" in known[key]:
            refuse_unknown_keys(path, value, known[key]["properties"], f"{prefix}{key}.")
