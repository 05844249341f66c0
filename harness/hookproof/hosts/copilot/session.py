"""Play a scenario's steps as the events that Copilot CLI would fire, in its order and in both dialects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.dispatch import Dispatcher, Sent
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.hosts.command_hooks.usual_order import Fields, UsualOrder
from hookproof.hosts.copilot.transcript import CopilotTranscript
from hookproof.model.outcome import Dropped, Outcome
from hookproof.model.scenario import Event

REPLACED = "a later hook's context replaces it"
_AGENT = "00000000-0000-4000-8000-000000000011"  # as in the recordings
_ASKED_ABOUT = ("Bash", "Write", "Edit")


class CopilotDispatcher(Dispatcher):
    def outcome_of(self, event: Event, payload: Mapping[str, Any], answers: Sequence[Answer]) -> Outcome:
        outcome = super().outcome_of(event, payload, answers)
        if self.plugin.facts.events[event.name].role == "UserPromptSubmit":
            for lost in [said for said in outcome.deliveries if said.channel == "additionalContext"][:-1]:
                outcome.deliveries.remove(lost)
                outcome.dropped.append(Dropped(lost.text, REPLACED, "overruled"))
        return outcome


class CopilotOrder(UsualOrder):
    transcript_type = CopilotTranscript

    def dialects(self, event: Event) -> Iterator[Sent]:
        role = self.facts.events[event.name].role
        names = {handler.event for handler in self.dispatcher.plugin.handlers if handler.role == role}
        for other in (replace(event, name=n) for n in names - {event.name} if self.facts.is_recorded(n)):
            yield other, self.payload(other)

    def payload(self, event: Event) -> dict[str, Any]:
        facts = self.facts.events[event.name]
        if facts.role == "PermissionRequest" and event.tool in ("Write", "Edit"):
            # It has the file and a diff, and none of the tool's other fields.
            kept = {k: v for k, v in event.fields.items() if k.partition(".")[2] in ("", "path", "diff")}
            event = replace(event, tool="Edit", fields=kept)
        if "agent_id" in event.fields:
            event = replace(event, fields=facts.sendable({"parent_agent_id": self.id, **event.fields}))
        payload = super().payload(event)
        if event.variant == "resume" and "source" in payload:  # which only one dialect has a recording of
            payload["source"] = "resume"
        return payload

    def permit(self, call: ToolCall, inputs: Fields, before: Outcome) -> bool:
        """It fires even for a tool that the user has allowed."""
        if call.tool not in _ASKED_ABOUT and not self.facts.is_mcp_tool(call.tool):
            return super().permit(call, inputs, before)
        user = self.dispatcher.scenario.world.permissions
        asked = self.send("PermissionRequest", inputs, call.probe, call.tool)
        is_preapproved = user.preapproved and before.permission != "ask"
        return not asked.blocks and (
            is_preapproved or "allow" in (before.permission, asked.permission, user.answer)
        )

    def subagent(self, call: ToolCall) -> None:
        """It is a session of its own, with a prompt and a stop."""
        task = call.fields.get("tool_input.prompt", "Run the helper task")
        agent = {"agent_id": _AGENT, "agent_type": call.fields.get("tool_input.agent_type", "task")}
        self.send("SubagentStart", agent, call.probe)
        self.agent = {"session_id": _AGENT, **agent}
        if not self.send("UserPromptSubmit", {"prompt": task}, call.probe).blocks:
            super().subagent(call)
            self.stop("Stop", {}, call.probe)
        self.agent = {}
        self.stop("SubagentStop", {**agent, "last_assistant_message": call.report or task}, call.probe)

    def compact(self) -> None:
        self.send("PreCompact")
