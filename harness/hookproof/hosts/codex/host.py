"""The simulated Codex."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.codex.answer import CodexReader
from hookproof.hosts.codex.session import CodexOrder
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Completed


class SimulatedCodex(HookHost):
    def read_answer(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> Answer:
        return CodexReader(handler, completed, payload).read()

    def order(self, dispatcher: Dispatcher) -> CodexOrder:
        return CodexOrder(dispatcher)
