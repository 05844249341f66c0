"""The shared contracts for command hooks, and Gemini CLI's own, under the prefix `gemini`."""

from typing import TYPE_CHECKING

from hookproof.hosts.gemini import VERSION
from hookproof.hosts.gemini.discover import LAYOUT
from hookproof.hosts.gemini.entry import ENTRY
from hookproof_contracts.command_hooks.suite import CLAUDE_CODE_ONLY, UNLIKE_CLAUDE_CODE, command_hook_suite

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.adapter import Adapter


def _adapter() -> "Adapter":
    from hookproof.hosts.gemini.adapter import ADAPTER

    return ADAPTER


SUITE = command_hook_suite(
    ENTRY,
    VERSION,
    "gemini",
    _adapter,
    {**UNLIKE_CLAUDE_CODE, "wiring": f"{__package__}.compression"},
    without=(*CLAUDE_CODE_ONLY, "guard.approval", "output.too-large"),
    search=LAYOUT.search,
)
