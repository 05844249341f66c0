"""What a `cortex` program's MCP tools must be, in each profile and mode."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hookproof import Suite, Target
from hookproof.core.lazy import late

REFERENCE = "cortex-ref:mcp"
_PLUGIN_FILES = (".ts", ".js", ".mjs", ".cjs", ".json", ".toml")


def _may_be_cortex(path: Path) -> bool:
    """A program, or a script that has to do with Cortex. Any other is likely a hook, named by mistake."""
    with suppress(OSError, ValueError):
        if path.is_file() and os.access(path, os.X_OK) and path.suffix not in _PLUGIN_FILES:
            with path.open("rb") as file:
                start = file.read(65536)
            return (
                not path.suffix or not start.startswith(b"#!") or b"cortex" in os.fsencode(path.name) + start
            )
    return False


def _discover(path: str) -> Iterator[Target]:
    if path == REFERENCE:
        yield Target(path, Path.cwd(), "cortex-tools")
    elif _may_be_cortex(Path(path)):
        yield Target(path, Path.cwd(), "cortex-tools", Path(path).absolute())


# Any program could be the user's `cortex`, so one is run only when the suite is named.
SUITE: Suite[Any] = Suite(
    "cortex-memory",
    "Cortex MCP tools",
    _discover,
    late(f"{__name__}.visits:Visits"),
    lambda target: target.path == REFERENCE,
    topics=[f"{__name__}.offer", f"{__name__}.storage"],
)

__all__ = ["SUITE"]
