"""MCP servers as targets."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hookproof.engine.config import McpConfig, read_config
from hookproof.model.errors import UsageError
from hookproof.model.results import Target
from hookproof.model.suite import Evidence, Suite

SURFACE = "mcp"


@dataclass(frozen=True)
class ServerTarget(Target):
    """A target that holds MCP servers, and so takes `--mcp-call`."""

    is_given: bool = False  # `path` is the command or URL of `--mcp`, and `root` the current folder
    command: str = ""  # what starts it, where the folder is a package and no plugin
    calls: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()  # from an author's scenario


class ServerSuite(Suite[Evidence]):
    """A suite that is also offered each server given with `--mcp`."""


def server_targets(given: Iterable[str]) -> list[ServerTarget]:
    if isinstance(given, str):
        raise UsageError("mcp takes a list of commands or URLs")
    return [ServerTarget(text, Path.cwd(), SURFACE, is_given=True) for text in dict.fromkeys(given)]


def is_on_disk(target: Target) -> bool:
    """Its path is one, and not a command, a URL or the name of a part of the reference."""
    return not (isinstance(target, ServerTarget) and target.is_given) and os.path.exists(target.path)


def allowing_calls(target: Target, calls: Sequence[str]) -> Target:
    return replace(target, calls=tuple(calls)) if isinstance(target, ServerTarget) else target


def mcp_config(target: Target) -> McpConfig:
    """The target's `[mcp]` table, with the tools that `--mcp-call` adds, and a scenario's variables."""
    config = read_config(target.root).mcp
    if not isinstance(target, ServerTarget):
        return config
    return replace(config, call=config.call + target.calls, env={**config.env, **dict(target.env)})


def arguments_naming(target: Target) -> list[str]:
    """What `hookproof check` needs to check it again."""
    if not isinstance(target, ServerTarget):
        return [target.path]
    calls = [word for tool in target.calls for word in ("--mcp-call", tool)]
    return ["--mcp", target.path, *calls] if target.is_given else [target.path, *calls]
