"""Play a scenario's steps as the events that Claude Code would fire, in its order."""

import re
import uuid
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from hookproof.hosts.claude_code.dispatch import ClaudeCodeDispatcher
from hookproof.hosts.claude_code.permissions.precedence import refused_at_once
from hookproof.hosts.claude_code.transcript import Transcript
from hookproof.hosts.command_hooks.call_files import prepare_file
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.outcome import without_halt
from hookproof.hosts.command_hooks.scenario import SlashCommand, ToolCall, Turn
from hookproof.hosts.command_hooks.session import EventOrder
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.scenario import Event

_RECORDED_TRANSCRIPTS = "/home/user/.claude/projects/-home-user-project"
_RECORDED_PROMPT = "00000000-0000-4000-8000-000000000002"
_RECORDED_CALL = "toolu_00000000000000000000000001"
_TOKENS_A_TURN = 3000
_NEVER_ASK = ("Read", "Glob", "Grep", "Agent", "TodoWrite")
_COMMAND_SOURCES = {"plugin": "plugin", "project": "projectSettings", "user": "userSettings"}


class ClaudeCodeOrder(EventOrder):
    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(dispatcher)
        assert isinstance(dispatcher, ClaudeCodeDispatcher)
        self._rules = dispatcher.rules
        self._transcripts = self.places.transcripts / re.sub(r"\W", "-", str(self.places.project))[-200:]
        self._prompt_id = str(uuid.uuid4())
        self._call_id = ""
        self._agent: dict[str, str] = {}
        self._transcript_of: dict[str, Transcript] = {}
        self._begin()

    def _begin(self) -> None:
        new = self._new_transcript(self._transcripts / f"{self.id}.jsonl")
        self._transcript = self._transcript_of.setdefault(self.id, new)

    def switch_to(self, name: str) -> None:
        super().switch_to(name)
        self._begin()

    def _new_transcript(self, path: Path, *, sidechain: bool = False) -> Transcript:
        return Transcript(self.places.world, path, self.id, self.places.cwd, sidechain=sidechain)

    def play(self) -> None:
        scenario = self.dispatcher.scenario
        if scenario.has_history:
            self._write_earlier_turns(scenario.world.earlier_turns)
            self._transcript.prompt("Add a greeting to app.py")
            self._transcript.reply(scenario.world.last_reply or "Done.")
        super().play()

    def _write_earlier_turns(self, turns: int) -> None:
        """They call each tool in turn, and fill the context as they go."""
        for number, tool in zip(range(turns), cycle(self.facts.tools)):
            call = f"toolu_{uuid.uuid4().hex[:24]}"
            self._transcript.cached_tokens += _TOKENS_A_TURN
            self._transcript.prompt(f"Go on with step {number + 1}")
            self._transcript.tool_use(call, tool, self.payload(Event("PreToolUse", tool))["tool_input"])
            self._transcript.tool_result(call, "A line of output.\n" * 100, is_error=False)
            self._transcript.reply("Done.")

    def clear(self) -> None:
        self.fire(Event("SessionEnd", variant="clear"))
        self.id = str(uuid.uuid4())
        self._begin()
        self.fire(Event("SessionStart", variant="clear"))

    def replacements(self) -> dict[str, str]:
        return {
            _RECORDED_TRANSCRIPTS: str(self._transcripts),
            **super().replacements(),
            _RECORDED_PROMPT: self._prompt_id,
            _RECORDED_CALL: self._call_id or f"toolu_{uuid.uuid4().hex[:24]}",
        }

    def fire(self, event: Event) -> HookFiring:
        if event.name == "UserPromptSubmit":
            self._prompt_id = str(uuid.uuid4())
        if self._agent:
            event = replace(event, fields={**self._agent, **event.fields})
        payload = self.payload(event)
        has_handlers = any(handler.event == event.name for handler in self.dispatcher.plugin.handlers)
        if event.name == "PostToolUse" or (event.name == "PreToolUse" and has_handlers):
            call = self.facts.shared_call(payload["tool_name"], payload["tool_input"])
            prepare_file(self.dispatcher, event.name, *call)
        if has_handlers and event.name in ("ConfigChange", "FileChanged"):
            prepare_file(self.dispatcher, event.name, "", payload)
        if has_handlers and event.name == "SubagentStop":
            sidechain = self._new_transcript(Path(str(payload["agent_transcript_path"])), sidechain=True)
            sidechain.prompt("Look around the project")
            sidechain.reply(str(payload["last_assistant_message"]))
            sidechain.flush()
        return self.dispatcher.fire(event, payload, before_hooks=self._transcript.flush)

    def turn(self, turn: Turn) -> None:
        if self.fire(
            Event("UserPromptSubmit", None, {"prompt": turn.prompt}, probe=turn.probe)
        ).outcome.blocks:
            return
        if turn.command and self.fire(_expansion_of(turn.command)).outcome.blocks:
            return
        self._transcript.prompt(str(turn.prompt))
        if all(self.call(replace(call, probe=call.probe or turn.probe)) for call in turn.calls):
            self._transcript.reply(turn.reply)
            self.fire(Event("MessageDisplay", None, {"delta": turn.reply}, probe=turn.probe))
            self._stop(Event("Stop", None, {"last_assistant_message": turn.reply}, probe=turn.probe))

    def _stop(self, event: Event) -> None:
        for blocks in range(self.facts.most_stop_blocks):
            again = replace(event, fields={**event.fields, "stop_hook_active": True})
            if self.fire(again if blocks else event).outcome.effect != "forces_continuation":
                return
            self._transcript.reply(str(event.fields.get("last_assistant_message", "Done.")))

    def call(self, call: ToolCall) -> bool:
        outer_call, self._call_id = self._call_id, f"toolu_{uuid.uuid4().hex[:24]}"
        fields = {key: value for key, value in call.fields.items() if not key.startswith("tool_response")}
        request = Event("PreToolUse", call.tool, fields, probe=call.probe)
        payload = self.payload(request)
        tool_input = payload["tool_input"]
        self._transcript.tool_use(self._call_id, call.tool, tool_input)
        rule = self._rules.denying_at_once(call.tool, tool_input)
        firings = [
            self.dispatcher.note(refused_at_once(request, payload, rule)) if rule else self.fire(request)
        ]
        allowed = self._permit(request, firings)
        if not allowed and firings[0].outcome.effect == "ends_turn":
            without_halt(firings[0].outcome)
        if allowed:
            updated = next(
                (f.outcome.updated_input for f in reversed(firings) if f.outcome.updated_input), None
            )
            changed = {f"tool_input.{key}": value for key, value in (updated or {}).items()}
            if call.tool == "Agent":
                self._subagent(call)
            name, result = ("PostToolUseFailure", fields) if call.fails else ("PostToolUse", call.fields)
            firings.append(self.fire(Event(name, call.tool, {**result, **changed}, probe=call.probe)))
        elif call.tool == "Agent" and not rule and (error := _refusal_of_agent(firings[0])):
            firings.append(
                self.fire(replace(request, name="PostToolUseFailure", fields={**fields, "error": error}))
            )
        text = "Done." if allowed and not call.fails else "Failed."
        self._transcript.tool_result(self._call_id, text, is_error=text != "Done.")
        made = {
            "tool_name": call.tool,
            "tool_input": tool_input,
            "tool_use_id": self._call_id,
            "tool_response": text,
        }
        firings.append(self.fire(Event("PostToolBatch", None, {"tool_calls": [made]}, probe=call.probe)))
        self._call_id = outer_call
        return not any(firing.outcome.effect in ("ends_turn", "tool_deferred") for firing in firings)

    def _permit(self, request: Event, firings: list[HookFiring]) -> bool:
        permissions, outcome = self.dispatcher.scenario.world.permissions, firings[0].outcome
        said = outcome.rule.decision if outcome.rule else outcome.permission
        if outcome.blocks:
            return False
        if said != "ask" and (said == "allow" or permissions.preapproved or request.tool in _NEVER_ASK):
            return True
        if outcome.permission == "ask" and permissions.answer is None:
            return False
        firings.append(self.fire(replace(request, name="PermissionRequest")))
        decided = firings[-1].outcome
        if outcome.effect == "tool_asks" and outcome.permission != "ask" and decided.permission:
            outcome.effect = "none"  # a hook has answered the rule's question for the user
        return not decided.blocks and (decided.effect == "tool_allowed" or permissions.answer == "allow")

    def _subagent(self, call: ToolCall) -> None:
        chosen = call.fields.get("tool_input.subagent_type")
        agent = {"agent_type": chosen} if chosen else {}
        started = self.fire(Event("SubagentStart", None, agent, probe=call.probe))
        self._agent = {key: started.payload[key] for key in ("agent_id", "agent_type")}
        for inner in call.inner:
            self.call(inner)
        self._agent = {}
        if call.report or "tool_input.prompt" in call.fields:
            agent["last_assistant_message"] = call.report or call.fields["tool_input.prompt"]
        self._stop(Event("SubagentStop", None, agent, probe=call.probe))

    def compact(self) -> None:
        if not self.fire(Event("PreCompact")).outcome.blocks:
            self.fire(Event("SubagentStop", variant="compaction"))
            self.fire(Event("SessionStart", variant="compact"))
            self.fire(Event("PostCompact"))


def _expansion_of(command: SlashCommand) -> Event:
    fields = {
        "command_name": command.name,
        "command_args": command.arguments,
        "command_source": _COMMAND_SOURCES[command.scope],
        "prompt": f"/{command.name} {command.arguments}".rstrip(),
    }
    return Event("UserPromptExpansion", None, fields)


def _refusal_of_agent(firing: HookFiring) -> str | None:
    """The tool itself turns a denied type of agent away, so that call fails."""
    rule, given = firing.outcome.rule, firing.payload["tool_input"]
    kind = given.get("subagent_type", "general-purpose")
    if not rule or rule.decision != "block" or not rule.text.endswith(f"({kind})"):
        return None
    source = "localSettings" if rule.file.endswith(".local.json") else "projectSettings"
    return f"Agent type '{kind}' has been denied by permission rule 'Agent({kind})' from {source}."
