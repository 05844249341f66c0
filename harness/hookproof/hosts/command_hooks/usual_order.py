"""The order of events that most hosts have. A host overrides the steps in which it differs."""

import uuid
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any, ClassVar

from hookproof.hosts.command_hooks.call_files import prepare_file
from hookproof.hosts.command_hooks.dispatch import Dispatcher, Sent
from hookproof.hosts.command_hooks.payloads import RECORDED_HOME, RECORDED_SESSION
from hookproof.hosts.command_hooks.scenario import ToolCall, Turn
from hookproof.hosts.command_hooks.session import EventOrder
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.hosts.command_hooks.transcript import LineTranscript
from hookproof.model.outcome import Outcome
from hookproof.model.scenario import Event

Fields = Mapping[str, Any]


class UsualOrder(EventOrder):
    transcript_type: ClassVar[type[LineTranscript]]

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(dispatcher)
        self._transcripts: dict[str, LineTranscript] = {}
        self.agent: Fields = {}  # what each event inside a subagent has besides

    @property
    def transcript(self) -> LineTranscript:
        if self.id not in self._transcripts:
            name = self.facts.folders.transcript.replace(RECORDED_SESSION, self.id)
            path = self._at_home(
                name.replace("-00000000.", f"-{self.id[:8]}.")
            )  # or only the start of its id
            self._transcripts[self.id] = self.transcript_type(
                self.places.world, Path(path), self.id, self.places.cwd
            )
        return self._transcripts[self.id]

    def _at_home(self, path: str) -> str:
        return f"{self.places.home}/{path}"

    def replacements(self) -> dict[str, str]:
        recorded = f"{RECORDED_HOME}/{self.facts.folders.transcript}"
        own = f"{RECORDED_HOME}/{self.facts.folders.own}/"
        paths = {recorded: str(self.transcript.path), own: self._at_home(f"{self.facts.folders.own}/")}
        return paths | super().replacements()

    def play(self) -> None:
        scenario = self.dispatcher.scenario
        if scenario.has_history:
            for number, tool in zip(range(scenario.world.earlier_turns), cycle(self.facts.tools)):
                self.transcript.prompt(f"Go on with step {number + 1}")
                self._note_call(tool, self._input_of(ToolCall(tool)), "A line of output.\n" * 150)
                self.transcript.reply("Done.")
            self.transcript.prompt("Add a greeting to app.py")
            self.transcript.reply(scenario.world.last_reply or "Done.")
        super().play()

    def fire(self, event: Event) -> HookFiring:
        facts = self.facts.events[event.name]
        event = replace(event, fields={**facts.sendable(self.agent), **event.fields})
        payload = self.payload(event)
        has_handlers = any(handler.role == facts.role for handler in self.dispatcher.plugin.handlers)
        if facts.role == "PostToolUse" or (facts.role == "PreToolUse" and has_handlers):
            call = self.facts.shared_call(facts.tool_in(payload) or "", facts.value_in(payload, "tool_input"))
            prepare_file(self.dispatcher, facts.role, *call)
        return self.dispatcher.fire(event, payload, self.transcript.flush, self.dialects(event))

    def dialects(self, event: Event) -> Iterable[Sent]:
        """The same event under the host's other names for it."""
        return ()

    def send(
        self,
        role: str,
        fields: Fields | None = None,
        probe: str = "",
        tool: str | None = None,
        variant: str | None = None,
    ) -> Outcome:
        """Fire the event with that role, if the host has one, with those of the fields that it has."""
        if not (name := self.facts.event_for(role)):
            return Outcome()
        own = self.facts.events[name].sendable(self.facts.own_fields(None, fields or {}))
        return self.fire(Event(name, tool, own, variant, probe)).outcome

    def turn(self, turn: Turn) -> None:
        if self.prompt(turn.prompt, turn.probe):
            calls = (replace(call, probe=call.probe or turn.probe) for call in turn.calls)
            if all(self.request() and self.call(call) for call in calls):
                self.stop("Stop", {"last_assistant_message": turn.reply, "prompt": turn.prompt}, turn.probe)

    def prompt(self, text: Any, probe: str) -> bool:
        """False where a hook keeps it from the model."""
        if self.send("UserPromptSubmit", {"prompt": text}, probe).blocks:
            return False
        self.transcript.prompt(str(text))
        return True

    def request(self) -> bool:
        """Fire the events around one request to the model. False where a hook ends the turn."""
        return True

    def stop(self, role: str, fields: Fields, probe: str) -> None:
        """The last request and its reply, again and again while a hook blocks."""
        for blocks in range(self.facts.most_stop_blocks):
            if not self.request():
                return
            self.transcript.reply(str(fields.get("last_assistant_message", "Done.")))
            outcome = self.send(role, {**fields, "stop_hook_active": True} if blocks else fields, probe)
            if outcome.effect != "forces_continuation":
                return
            if role == "Stop" and self.facts.prompts_after_a_stop_block:
                self.send("UserPromptSubmit", {"prompt": "\n".join(outcome.model)}, probe)

    def call(self, call: ToolCall) -> bool:
        inputs = {key: value for key, value in call.fields.items() if key.startswith("tool_input")}
        before = self.send("PreToolUse", inputs, call.probe, call.tool)
        if before.blocks or before.effect == "ends_turn" or not self.permit(call, inputs, before):
            self._note_call(call.tool, self._input_of(call), "Denied.", is_error=True)
            return before.effect != "ends_turn"
        if self.facts.role_of_tool(call.tool) == "Agent":
            self.subagent(call)
        changed = {f"tool_input.{key}": value for key, value in (before.updated_input or {}).items()}
        call = replace(call, fields={**call.fields, **changed})
        self._note_call(
            call.tool, self._input_of(call), "Failed." if call.fails else "Done.", is_error=call.fails
        )
        after = (
            self.failure(call) if call.fails else self.send("PostToolUse", call.fields, call.probe, call.tool)
        )
        return after.effect != "ends_turn"

    def permit(self, call: ToolCall, inputs: Fields, before: Outcome) -> bool:
        """Fire the events of a request for the user's leave. False where it is not given."""
        return before.permission != "ask" or self.dispatcher.scenario.world.permissions.answer == "allow"

    def failure(self, call: ToolCall) -> Outcome:
        """A shell command that fails counts as a call that went well."""
        if self.facts.role_of_tool(call.tool) == "Bash":
            return self.send("PostToolUse", call.fields, call.probe, call.tool, "exit-3")
        return self.send("PostToolUseFailure", call.fields, call.probe, call.tool)

    def subagent(self, call: ToolCall) -> None:
        for inner in call.inner:
            self.call(inner)

    def _input_of(self, call: ToolCall) -> Any:
        event = Event(self.facts.event_for("PreToolUse") or "", call.tool, call.fields)
        return self.payload(event)["tool_input"]

    def _note_call(self, tool: str, tool_input: Any, result: str, *, is_error: bool = False) -> None:
        call = f"call_{uuid.uuid4().hex[:24]}"
        self.transcript.tool_use(call, tool, tool_input)
        self.transcript.tool_result(call, result, is_error=is_error)
