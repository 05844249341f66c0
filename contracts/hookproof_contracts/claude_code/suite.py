"""The shared contracts for command hooks, and Claude Code's own, under the prefix `claude`."""

from typing import TYPE_CHECKING

from hookproof import Target
from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.claude_code.discover import (
    HOOKS,
    MANIFEST,
    SETTINGS,
    is_surely_for_claude_code,
    needs_no_naming,
)
from hookproof.hosts.claude_code.entry import ENTRY
from hookproof.model.suite import Search
from hookproof_contracts.command_hooks.suite import command_hook_suite

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.adapter import Adapter
    from hookproof_contracts.claude_code.scripted.player import ClaudeCodePlayer


def _adapter() -> "Adapter":
    from hookproof.hosts.claude_code.adapter import ADAPTER

    return ADAPTER


def _player(target: Target) -> "ClaudeCodePlayer":
    from hookproof_contracts.claude_code.scripted.player import ClaudeCodePlayer

    return ClaudeCodePlayer(target)


SUITE = command_hook_suite(
    ENTRY,
    VERSION,
    "claude",
    _adapter,
    {"fields": f"{__package__}.variables", "timing": f"{__package__}.timeouts"},
    applies=is_surely_for_claude_code,
    player=_player,
    search=Search([MANIFEST, HOOKS, *SETTINGS], needs_no_naming, lambda target: not target.entry),
)
