"""What a Cortex memory plugin for OpenCode must do, in any wording."""

from typing import Any

from hookproof import Suite, Target
from hookproof.core.lazy import late
from hookproof.hosts.opencode import HOST
from hookproof.hosts.opencode.discover import discover, plugin_folders
from hookproof_contracts.cortex_memory.suite import NAME

_TOPICS = ("start", "sessions", "capture", "counting", "texts", "faults", "credentials", "privacy")


def _is_named_cortex(target: Target) -> bool:
    if target.entry:
        return target.entry.name == "cortex.ts"
    return any((folder / "cortex.ts").is_file() for folder in (target.root, *plugin_folders(target.root)))


SUITE: Suite[Any] = Suite(
    NAME,
    HOST,
    discover,
    late(f"{__name__}.study:Cortex"),
    _is_named_cortex,
    topics=[f"{__name__}.{t}" for t in _TOPICS],
)
contract = SUITE.contract

__all__ = ["SUITE", "contract"]
