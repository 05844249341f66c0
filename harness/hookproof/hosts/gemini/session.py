"""Play a scenario's steps as the events that Gemini CLI would fire, in its order."""

import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.hosts.command_hooks.usual_order import Fields, UsualOrder
from hookproof.hosts.gemini.transcript import GeminiTranscript
from hookproof.model.outcome import Outcome

_PROMPTS = {"run_shell_command": "exec", "write_file": "edit", "replace": "edit"}  # each with its recording


class GeminiDispatcher(Dispatcher):
    def own_variables(self, handler: Hook, payload: Mapping[str, Any], exports: Path) -> dict[str, str]:
        return {"GEMINI_PLANS_DIR": f"{self.places.transcripts.parent}/{payload['session_id']}/plans"}


class GeminiOrder(UsualOrder):
    transcript_type = GeminiTranscript

    def request(self) -> bool:
        """PreCompress fires whether or not anything is compressed."""
        self.send("PreCompact", variant="auto")
        if self.send("BeforeModel").effect == "ends_turn":
            return False
        self.send("BeforeToolSelection")
        return self.send("AfterModel").effect != "ends_turn"

    def permit(self, call: ToolCall, inputs: Fields, before: Outcome) -> bool:
        user = self.dispatcher.scenario.world.permissions
        if before.permission != "ask" and (user.preapproved or call.tool not in _PROMPTS):
            return True
        self.send("Notification", variant=_PROMPTS.get(call.tool))
        return user.answer == "allow"

    def failure(self, call: ToolCall) -> Outcome:
        variant = "exit-3" if call.tool == self.facts.default_tool else "error"
        return self.send("PostToolUse", call.fields, call.probe, call.tool, variant)

    def compact(self) -> None:
        self.send("PreCompact", variant="manual")

    def clear(self) -> None:
        self.send("SessionEnd", variant="clear")
        self.id = str(uuid.uuid4())
        self.send("SessionStart", variant="clear")
