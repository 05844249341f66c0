"""The simulated Gemini CLI."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.gemini.answer import GeminiReader
from hookproof.hosts.gemini.session import GeminiDispatcher, GeminiOrder
from hookproof.model.activity import Completed


class SimulatedGemini(HookHost):
    dispatcher = GeminiDispatcher

    def read_answer(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> Answer:
        return GeminiReader(handler, completed, payload).read()

    def order(self, dispatcher: Dispatcher) -> GeminiOrder:
        return GeminiOrder(dispatcher)
