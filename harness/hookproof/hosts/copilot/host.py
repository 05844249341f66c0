"""The simulated Copilot CLI."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.copilot.answer import CopilotReader
from hookproof.hosts.copilot.session import CopilotDispatcher, CopilotOrder
from hookproof.model.activity import Completed


class SimulatedCopilot(HookHost):
    dispatcher = CopilotDispatcher

    def read_answer(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> Answer:
        return CopilotReader(handler, completed, payload).read()

    def order(self, dispatcher: Dispatcher) -> CopilotOrder:
        return CopilotOrder(dispatcher)
