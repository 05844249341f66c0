"""The suite, and how it finds its targets."""

from typing import TYPE_CHECKING, Any

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.hosts import claude_code as claude_code_host
from hookproof.hosts import opencode as opencode_host
from hookproof.hosts.claude_code.discover import discover as discover_claude_code
from hookproof.hosts.opencode.discover import discover as discover_opencode
from hookproof_contracts.opencode_suite import OpenCodeSuite

if TYPE_CHECKING:
    from hookproof_contracts.services.claude_code import ClaudeCodeServiceEvidence
    from hookproof_contracts.services.opencode import OpenCodeServiceEvidence


def _is_configured(target: Target) -> bool:
    from hookproof.engine.config import read_config

    config = read_config(target.root)
    return bool(config.port or config.private_tag)


def _evidence(target: Target, lab: Lab) -> "ClaudeCodeServiceEvidence":
    from hookproof_contracts.services.claude_code import ClaudeCodeServiceEvidence

    return ClaudeCodeServiceEvidence(target, lab)


def _opencode_evidence(target: Target, lab: Lab) -> "OpenCodeServiceEvidence":
    from hookproof_contracts.services.opencode import OpenCodeServiceEvidence

    return OpenCodeServiceEvidence(target, lab)


SUITE: Suite[Any] = Suite(
    "service-rules",
    claude_code_host.HOST,
    discover_claude_code,
    _evidence,
    _is_configured,
    topics=[f"{__package__}.private_span"],
)
OPENCODE_SUITE: Suite[Any] = OpenCodeSuite(
    "service-rules",
    opencode_host.HOST,
    discover_opencode,
    _opencode_evidence,
    _is_configured,
    topics=[f"{__package__}.leaks"],
)
