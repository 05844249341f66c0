"""`hookproof.toml`, which an author keeps in the plugin's folder."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hookproof.core.errors import UsageError
from hookproof.core.schema import Schema
from hookproof.core.words import suggestion

FILE = "hookproof.toml"
FORMAT = 1

_NAME = {"type": "string", "pattern": r"^[A-Za-z_][A-Za-z0-9_]*$", "description": "be the name of a variable"}
_KEYS: dict[str, Any] = {
    "format": {"const": FORMAT, "description": f"be {FORMAT}, since this hookproof reads format {FORMAT}"},
    "hook_limit": {
        "type": "number",
        "exclusiveMinimum": 0,
        "maximum": 3600,
        "description": "be a number of seconds, up to 3600",
    },
    "intended_stop_loop": {"type": "boolean"},
    "port": {
        "type": "object",
        "required": ["variable", "default"],
        "properties": {
            "variable": _NAME,
            "default": {"type": "integer", "minimum": 1, "maximum": 65535, "description": "be a port number"},
            "ignored": {"type": "array", "items": _NAME},
        },
    },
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
class Config:
    hook_limit: float = 10  # seconds that a hook without a `timeout` may run
    intended_stop_loop: bool = False
    port: PortRule | None = None
    private_tag: str | None = None


def read_config(root: Path) -> Config:
    path = root / FILE
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Config()
    except UnicodeDecodeError:
        raise UsageError(f"{path}: save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UsageError(f"{path}: {error}") from None
    if values.get("format", FORMAT) == FORMAT:
        _refuse_unknown_keys(path, values, _KEYS)
    for violation in _SCHEMA.violations(values):
        raise UsageError(f"{path}: {violation.message}")
    if not values.get("hook_limit", 1) > 0:  # TOML has nan, which passes every bound
        raise UsageError(f"{path}: `hook_limit` must {_KEYS['hook_limit']['description']}")
    port = values.get("port")
    return Config(
        values.get("hook_limit", Config.hook_limit),
        values.get("intended_stop_loop", Config.intended_stop_loop),
        PortRule(port["variable"], int(port["default"]), tuple(port.get("ignored", ()))) if port else None,
        values.get("privacy", {}).get("tag"),
    )


def _refuse_unknown_keys(path: Path, table: dict[str, Any], known: dict[str, Any], prefix: str = "") -> None:
    for key, value in table.items():
        if key not in known:
            hint = " (move it above the first [table])" if key in _KEYS else suggestion(key, known)
            raise UsageError(f"{path}: unknown key `{prefix}{key}`{hint}")
        if isinstance(value, dict) and "properties" in known[key]:
            _refuse_unknown_keys(path, value, known[key]["properties"], f"{key}.")
