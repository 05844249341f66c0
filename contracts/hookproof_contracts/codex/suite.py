"""The shared contracts for command hooks, and Codex's own, under the prefix `codex`."""

from typing import TYPE_CHECKING

from hookproof.hosts.codex import VERSION
from hookproof.hosts.codex.discover import LAYOUT
from hookproof.hosts.codex.entry import ENTRY
from hookproof_contracts.command_hooks.suite import CLAUDE_CODE_ONLY, UNLIKE_CLAUDE_CODE, command_hook_suite

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.adapter import Adapter


def _adapter() -> "Adapter":
    from hookproof.hosts.codex.adapter import ADAPTER

    return ADAPTER


SUITE = command_hook_suite(
    ENTRY,
    VERSION,
    "codex",
    _adapter,
    {**UNLIKE_CLAUDE_CODE, "state": f"{__package__}.trust"},
    without=(*CLAUDE_CODE_ONLY, "launch.stream-device", "state.install-folder"),
    search=LAYOUT.search,
)
