"""The shared contracts for command hooks, and Copilot CLI's own, under the prefix `copilot`."""

from typing import TYPE_CHECKING

from hookproof.hosts.copilot import VERSION
from hookproof.hosts.copilot.discover import LAYOUT
from hookproof.hosts.copilot.entry import ENTRY
from hookproof_contracts.command_hooks.suite import CLAUDE_CODE_ONLY, UNLIKE_CLAUDE_CODE, command_hook_suite

if TYPE_CHECKING:
    from hookproof.hosts.command_hooks.adapter import Adapter


def _adapter() -> "Adapter":
    from hookproof.hosts.copilot.adapter import ADAPTER

    return ADAPTER


SUITE = command_hook_suite(
    ENTRY,
    VERSION,
    "copilot",
    _adapter,
    {**UNLIKE_CLAUDE_CODE, "wiring": f"{__package__}.ways"},
    without=(*CLAUDE_CODE_ONLY, "launch.stream-device"),
    search=LAYOUT.search,
)
