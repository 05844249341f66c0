"""The shared contracts for command hooks, and Claude Code's own, under the prefix `claude`."""

from typing import TYPE_CHECKING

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


def _adapter() -> "Adapter":
    from hookproof.hosts.claude_code.adapter import ADAPTER

    return ADAPTER


SUITE = command_hook_suite(
    ENTRY,
    VERSION,
    "claude",
    _adapter,
    {"fields": f"{__package__}.variables"},
    applies=is_surely_for_claude_code,
    search=Search([MANIFEST, HOOKS, *SETTINGS], needs_no_naming, lambda target: not target.entry),
)
