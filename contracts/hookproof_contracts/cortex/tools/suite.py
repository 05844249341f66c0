"""The suite, and how it finds its targets."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof_contracts.cortex.tools.names import REFERENCE

if TYPE_CHECKING:
    from hookproof_contracts.cortex.tools.evidence import ToolsEvidence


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


def _evidence(target: Target, lab: Lab) -> "ToolsEvidence":
    from hookproof_contracts.cortex.tools.evidence import ToolsEvidence

    return ToolsEvidence(target, lab)


# Any program could be the user's `cortex`, so one is run only when the suite is named.
SUITE: Suite[Any] = Suite(
    "cortex-memory",
    "Cortex MCP tools",
    _discover,
    _evidence,
    lambda target: target.path == REFERENCE,
    topics=[f"{__package__}.offer", f"{__package__}.storage"],
)
