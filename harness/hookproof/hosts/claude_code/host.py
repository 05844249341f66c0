"""The simulated Claude Code."""

from collections.abc import Mapping
from typing import Any

from hookproof.hosts.claude_code.answer import read_answer
from hookproof.hosts.claude_code.dispatch import ClaudeCodeDispatcher, why_host_refuses
from hookproof.hosts.claude_code.session import ClaudeCodeOrder
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.activity import Completed


class SimulatedHost(HookHost):
    dispatcher = ClaudeCodeDispatcher

    def read_answer(self, handler: Hook, completed: Completed, payload: Mapping[str, Any]) -> Answer:
        return read_answer(handler, completed, payload)

    def order(self, dispatcher: Dispatcher) -> ClaudeCodeOrder:
        return ClaudeCodeOrder(dispatcher)

    def why_refused(self, handler: Hook) -> str | None:
        return why_host_refuses(handler)
