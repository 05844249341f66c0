"""The suite, and how it finds its targets."""

from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.hosts.opencode import HOST
from hookproof.hosts.opencode.discover import discover, plugin_folders
from hookproof_contracts.cortex.names import NAME
from hookproof_contracts.opencode_suite import OpenCodeSuite

if TYPE_CHECKING:
    from hookproof_contracts.cortex.memory.opencode.evidence import OpenCodeMemoryEvidence


_TOPICS = ("start", "sessions", "capture", "counting", "texts", "faults", "credentials", "privacy")


def _is_named_cortex(target: Target) -> bool:
    if target.entry:
        return target.entry.name == "cortex.ts"
    return any((folder / "cortex.ts").is_file() for folder in (target.root, *plugin_folders(target.root)))


def _evidence(target: Target, lab: Lab) -> "OpenCodeMemoryEvidence":
    from hookproof_contracts.cortex.memory.opencode.evidence import OpenCodeMemoryEvidence

    return OpenCodeMemoryEvidence(target, lab)


SUITE: Suite[Any] = OpenCodeSuite(
    NAME,
    HOST,
    discover,
    _evidence,
    _is_named_cortex,
    topics=[f"{__package__}.{t}" for t in _TOPICS],
)
contract = SUITE.contract
