"""How Claude Code starts a handler, beyond what all hosts do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof.common.lazy import lazy
from hookproof.hosts.claude_code.answer import detaches
from hookproof.hosts.claude_code.permissions.precedence import apply_rule
from hookproof.hosts.claude_code.permissions.rules import Rules
from hookproof.hosts.claude_code.status_line import STATUS_LINE
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.launch import plugin_variables
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.user_config import (
    as_text,
    filled_in,
    options_named,
    saved_values,
    variable_of,
)
from hookproof.model.activity import Completed, Ending
from hookproof.model.outcome import Outcome
from hookproof.model.scenario import Event
from hookproof.sandbox.supervise import Command

if TYPE_CHECKING:
    from hookproof.hosts.claude_code.mcp_tool import McpTools


def why_host_refuses(handler: Hook) -> str | None:
    for name in ("CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"):
        if f"${{{name}}}" in handler.command and name not in plugin_variables(handler):
            return f"it names ${{{name}}}, which hooks declared in {handler.origin} files do not have"
    if "${user_config." in handler.command and not handler.exec_form:
        return "it names ${user_config.*}, which only a command with `args` may do"
    return None


class ClaudeCodeDispatcher(Dispatcher):
    @lazy
    def _mcp_tools(self) -> "McpTools":
        from hookproof.hosts.claude_code.mcp_tool import McpTools

        return McpTools(self.box, self.plugin, self.places, self.scenario.world)

    @lazy
    def rules(self) -> Rules:
        return Rules(self.plugin, self.scenario.world.permissions, self.places)

    def outcome_of(self, event: Event, payload: Mapping[str, Any], answers: Sequence[Answer]) -> Outcome:
        outcome = super().outcome_of(event, payload, answers)
        apply_rule(outcome, self.rules.on_event(payload, outcome.updated_input))
        return outcome

    def why_not_started(self, handler: Hook) -> str | None:
        if handler.type == "mcp_tool" and self.scenario.world.mcp_fakes is not None:
            return self._mcp_tools.why_not_called(handler)
        return super().why_not_started(handler)

    def start(
        self, handler: Hook, event: Event, payload: Mapping[str, Any], stdin: bytes, env: Mapping[str, str]
    ) -> Command | Completed:
        if handler.type == "mcp_tool":
            return self._mcp_tools.call(handler, payload, env, self.time_limit(handler, b""))
        if handler.type == "command" and (refusal := why_host_refuses(handler)):
            return Completed(stderr=refusal, exit=None, ending=Ending.NOT_STARTED)
        options = self._options_of(handler)
        if handler.exec_form and (unset := set(options_named(handler.command)) - options.keys()):
            return Completed(
                stderr=f"the option `{min(unset)}` is not set", exit=None, ending=Ending.NOT_STARTED
            )
        started = super().start(handler, event, payload, stdin, env)
        if handler.exec_form and isinstance(started, Command):
            return replace(started, argv=[filled_in(word, options) for word in started.argv])
        return started

    def _options_of(self, handler: Hook) -> dict[str, Any]:
        """A skill's hooks get none."""
        return (
            saved_values(self.plugin, self.scenario.world, self.places) if handler.origin == "plugin" else {}
        )

    def own_variables(self, handler: Hook, payload: Mapping[str, Any], exports: Path) -> dict[str, str]:
        env = {"CLAUDE_ENV_FILE": str(exports)} if handler.facts.env_file else {}
        env |= {variable_of(key): as_text(value) for key, value in self._options_of(handler).items()}
        if isinstance(effort := payload.get("effort"), dict):
            env["CLAUDE_EFFORT"] = str(effort.get("level", ""))
        return env | ({"COLUMNS": "120", "LINES": "40"} if handler.event == STATUS_LINE else {})

    def detaches(self, stdout: str) -> bool:
        return detaches(stdout)
