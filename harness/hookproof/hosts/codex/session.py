"""Play a scenario's steps as the events that Codex would fire, in its order."""

import uuid
from pathlib import Path

from hookproof.hosts.codex.transcript import CodexTranscript
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.hosts.command_hooks.usual_order import Fields, UsualOrder
from hookproof.model.outcome import Outcome
from hookproof.model.scenario import Event


class CodexOrder(UsualOrder):
    transcript_type = CodexTranscript

    def request(self) -> bool:
        self.send("PreModelRequest")
        self.send("PostModelRequest")
        return True

    def permit(self, call: ToolCall, inputs: Fields, before: Outcome) -> bool:
        user = self.dispatcher.scenario.world.permissions
        if user.preapproved or call.tool != "Bash":
            return True
        changed = {f"tool_input.{key}": value for key, value in (before.updated_input or {}).items()}
        asked = self.send("PermissionRequest", {**inputs, **changed}, call.probe, call.tool)
        return not asked.blocks and "allow" in (asked.permission, user.answer)

    def subagent(self, call: ToolCall) -> None:
        started = self.payload(Event("SubagentStart"))
        kind = call.fields.get("tool_input.agent_type", started["agent_type"])
        task = call.fields.get("tool_input.message", "Done.")
        own = CodexTranscript(
            self.places.world, Path(started["transcript_path"]), started["agent_id"], self.places.cwd
        )
        if any(handler.role.startswith("Subagent") for handler in self.dispatcher.plugin.handlers):
            own.prompt(str(task))
            own.reply(str(call.report or task))
            own.flush()
        self.agent = {"agent_id": started["agent_id"], "agent_type": kind}
        self.send("SubagentStart", probe=call.probe)
        super().subagent(call)
        self.stop("SubagentStop", {"last_assistant_message": call.report or task}, call.probe)
        self.agent = {}

    def compact(self) -> None:
        if not self.send("PreCompact").blocks:
            self.send("PostCompact")
            self.send("SessionStart", variant="compact")

    def clear(self) -> None:
        self.id = str(uuid.uuid4())
        self.send("SessionStart", variant="clear")
