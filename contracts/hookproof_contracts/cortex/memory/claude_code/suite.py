"""The suite that the topics add their contracts to."""

from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.common.documents import DocumentError, read_json
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.discover import MANIFEST, discover
from hookproof_contracts.cortex.names import NAME

if TYPE_CHECKING:
    from hookproof_contracts.cortex.memory.claude_code.evidence import ClaudeCodeMemoryEvidence


_TOPICS = (
    "capture",
    "injected",
    "start",
    "protocol",
    "nudge",
    "ending",
    "faults",
    "credentials",
    "names",
    "rules",
)


def _is_named_cortex(target: Target) -> bool:
    try:
        manifest = read_json(target.root, MANIFEST, bom_allowed=True).value
    except DocumentError:
        return False
    return isinstance(manifest, dict) and manifest.get("name") == "cortex"


def _evidence(target: Target, lab: Lab) -> "ClaudeCodeMemoryEvidence":
    from hookproof_contracts.cortex.memory.claude_code.evidence import ClaudeCodeMemoryEvidence

    return ClaudeCodeMemoryEvidence(target, lab)


SUITE: Suite[Any] = Suite(
    NAME,
    HOST,
    discover,
    _evidence,
    _is_named_cortex,
    topics=[f"{__package__}.{t}" for t in _TOPICS],
)
contract = SUITE.contract
