"""A package, and what a conforming loader makes of it."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Written out, so that a slip in the reference loader cannot hide itself.
MANIFEST_ID = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
MCP_ID = "https://agent-plugins.org/schemas/1.0.0/mcp.schema.json"


@dataclass(frozen=True)
class Link:
    target: str


class Pipe:
    """A FIFO that nothing writes to."""


Content = str | bytes | Link | Pipe | None  # None leaves a file out


def manifest(**fields: Any) -> str:
    return json.dumps({"$schema": MANIFEST_ID, "name": "sample", **fields}, indent=1)


def config(servers: object, **fields: Any) -> str:
    return json.dumps({"$schema": MCP_ID, "mcpServers": servers, **fields}, indent=1)


def skill(name: str, more: str = "description: Sums up a text.\n") -> str:
    return f"---\nname: {name}\n{more}---\nWrite three lines.\n"


def stdio(command: object = "sh", **fields: Any) -> dict[str, Any]:
    return {"type": "stdio", "command": command, **fields}


def remote(url: object = "https://mcp.example.invalid/mcp", **fields: Any) -> dict[str, Any]:
    return {"type": "streamable-http", "url": url, **fields}


SOUND_SERVERS = {"local": stdio(), "remote": remote()}
_SOUND: dict[str, Content] = {
    "plugin.json": manifest(),
    "skills/sound/SKILL.md": skill("sound"),
    "mcp.json": config(SOUND_SERVERS),
}


@dataclass(frozen=True)
class PackageCase:
    """By default it has one sound skill and two sound servers, which must load whatever else is wrong."""

    name: str  # completes "With ..."
    rules: Sequence[int]  # of the checklist in tests/contracts/agent_plugins/requirements.yaml
    section: str
    files: Mapping[str, Content] = field(default_factory=dict)  # `../outside/` is beside the package
    is_rejected: bool = False
    skills: Sequence[str] = ("sound",)
    servers: Mapping[str, Any] = field(default_factory=lambda: SOUND_SERVERS)
    skipped: Sequence[str] = ()
    reported: Sequence[str] = ()

    def write(self, folder: Path) -> Path:
        root = folder / "the package"
        root.mkdir(parents=True)
        replaced = {name for name in self.files if "/" not in name}
        files = {name: content for name, content in _SOUND.items() if name.partition("/")[0] not in replaced}
        for name, content in {**files, **self.files}.items():
            if content is None:
                continue
            (path := root / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                path.symlink_to(content.target)
            elif isinstance(content, Pipe):
                os.mkfifo(path)
            else:
                path.write_bytes(data := content if isinstance(content, bytes) else content.encode())
                path.chmod(0o755 if data.startswith(b"#!") else 0o644)
        return root
