"""`manifest.json`, read and given its defaults."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cortex_ref.memory.errors import Invalid
from cortex_ref.prism.permissions import Permissions, declared_in
from cortex_ref.prism.validation import problems, starts_a_process

FILE = "manifest.json"


@dataclass(frozen=True)
class PrismManifest:
    name: str
    version: str
    command: tuple[str, ...]  # empty for a server that is only connected to
    env: Mapping[str, str]
    transport: str
    url: str
    timeout: float  # seconds, as is the next
    idle_timeout: float
    max_output_bytes: int
    max_memory_mb: float
    permissions: Permissions | None  # as declared

    @property
    def confinement(self) -> Permissions | None:
        """What its server is held to. None only where the manager starts no process."""
        return (self.permissions or Permissions()) if self.command else None


def read_manifest(path: Path) -> Any:
    def refuse(word: str) -> None:
        raise ValueError(f"{word} is not a JSON value")

    try:
        return json.loads(path.read_text(encoding="utf-8-sig"), parse_constant=refuse)
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path} must be saved as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise Invalid(f"{path} is not JSON: {error}") from None


def parse_manifest(fields: Any, origin: object = FILE) -> PrismManifest:
    if found := problems(fields):
        raise Invalid("\n".join(f"{origin}: {problem.message}; {problem.fix}" for problem in found))
    mcp = fields.get("mcp", {})
    return PrismManifest(
        name=fields["name"],
        version=fields["version"],
        command=(*shlex.split(fields["entryPoint"]), *mcp.get("args", ()))
        if starts_a_process(fields)
        else (),
        env=mcp.get("env", {}),
        transport=mcp.get("transport", "stdio"),
        url=mcp.get("url", ""),
        timeout=mcp.get("timeout", 30_000) / 1000,
        idle_timeout=mcp.get("idleTimeout", 300_000) / 1000,
        max_output_bytes=int(mcp.get("maxOutputBytes", 65_536)),
        max_memory_mb=mcp.get("maxMemoryMb", 2048),
        permissions=declared_in(fields),
    )
