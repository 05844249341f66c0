"""The suite that the topics add their contracts to, and the sources that they cite."""

from typing import TYPE_CHECKING

from hookproof import Suite, Target
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.discover import (
    HOOKS,
    MANIFEST,
    SETTINGS,
    SURFACE,
    discover,
    is_surely_for_claude_code,
    needs_no_naming,
)
from hookproof.model.suite import Search

if TYPE_CHECKING:
    from hookproof_contracts.claude_code.evidence import HookEvidence
    from hookproof_contracts.claude_code.scripted.player import ClaudeCodePlayer


_TOPICS = (
    *("load", "wiring", "launch", "environment", "fields", "variables", "stdin", "ordinary"),
    *("output", "exits", "timing", "service", "state", "limits"),
)


def _evidence(target: Target, lab: Lab) -> "HookEvidence":
    from hookproof_contracts.claude_code.evidence import HookEvidence

    return HookEvidence(target, lab)


def _player(target: Target) -> "ClaudeCodePlayer":
    from hookproof_contracts.claude_code.scripted.player import ClaudeCodePlayer

    return ClaudeCodePlayer(target)


SUITE: "Suite[HookEvidence]" = Suite(
    SURFACE,
    HOST,
    discover,
    _evidence,
    is_surely_for_claude_code,
    topics=[f"{__package__}.{topic}" for topic in _TOPICS],
    player=_player,
    search=Search([MANIFEST, HOOKS, *SETTINGS], needs_no_naming, lambda target: not target.entry),
)
contract = SUITE.contract


def recorded(behaviour: str, kind: str) -> str:
    return f"{behaviour}, as recorded from {HOST}. Fault kind: {kind}."


def reported(kind: str) -> str:
    return f"Faults that plugin authors have reported. Fault kind: {kind}."
