"""Send a real transcript through a plugin, in one session. Nothing is kept of a step once it is given."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from hookproof.engine.firing import Replayed
from hookproof.engine.lab import Lab
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.host import SimulatedHost
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.claude_code.replay_steps import written_steps
from hookproof.hosts.claude_code.session import ClaudeCodeOrder
from hookproof.hosts.claude_code.transcript_reader import (
    Answer,
    Call,
    Compacted,
    Entry,
    Prompt,
    TranscriptReader,
)
from hookproof.hosts.command_hooks.captured import input_fields
from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.fire_command import problems_of
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.scenario import HookScenario, HookWorld, ToolCall, UserPermissions
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.errors import UsageError
from hookproof.model.outcome import Outcome
from hookproof.model.results import Target
from hookproof.model.scenario import Event


class _ReplayOrder(ClaudeCodeOrder):
    """The transcript goes on as it did, whatever the hooks answer now."""

    def __init__(self, dispatcher: Dispatcher, reader: TranscriptReader) -> None:
        super().__init__(dispatcher)
        self._reader = reader
        self._known: dict[str, Any] = {}  # fields that the transcript gives, for each event that has them
        self._calls: list[Call] = []  # the one in hand, after those that started its subagent
        self._batch: list[Any] = []
        self._batch_goes_on = False
        self.inner_calls: list[Call] = []  # of the last entry's subagent

    def send(self, entry: Entry, following: Entry | None) -> None:
        match entry:
            case Prompt():
                self._known |= {"permission_mode": entry.mode} if entry.mode else {}
                self.fire(Event("UserPromptSubmit", None, {"prompt": entry.text}))
                if entry.command:
                    typed = {"command_name": entry.command, "command_args": entry.text.partition(" ")[2]}
                    self.fire(Event("UserPromptExpansion", None, {**typed, "prompt": entry.text}))
                self._transcript.prompt(entry.text)
            case Answer():
                self._transcript.reply(entry.text)
                self.fire(Event("MessageDisplay", None, {"delta": entry.text}))
                self._stop(Event("Stop", None, {"last_assistant_message": entry.text}))
            case Compacted():
                self._known["trigger"] = entry.trigger
                self.compact()
            case Call():
                self._send_call(entry, isinstance(following, Call) and following.message == entry.message)
        self._transcript.flush()

    def _send_call(self, call: Call, has_a_sibling: bool) -> None:
        tool, fields = FACTS.tool_aliases.get(call.tool, call.tool), input_fields(call.input)
        if call.response is not None:
            fields["tool_response"] = call.response
        elif tool == "Bash":
            fields["tool_response.stdout"] = call.output
        elif tool.startswith("mcp__"):
            fields["tool_response"] = [{"type": "text", "text": call.output}]
        outer, self._batch_goes_on = self._batch_goes_on, has_a_sibling
        self._calls.append(call)
        self.call(ToolCall(tool, fields, call.ending == "failed"))
        self._calls.pop()
        self._batch_goes_on = outer

    def fire(self, event: Event) -> HookFiring:
        known = {**self._known, **({"error": self._calls[-1].output} if self._calls else {})}
        fields = {key: value for key, value in known.items() if key in self.payload(Event(event.name))}
        if event.name == "PostToolBatch":  # parallel calls share one
            self._batch += event.fields["tool_calls"]
            if self._batch_goes_on:
                return HookFiring(event, {}, Outcome())
            event, self._batch = replace(event, fields={"tool_calls": self._batch}), []
        return super().fire(replace(event, fields={**fields, **event.fields}))

    def _permit(self, request: Event, firings: list[HookFiring]) -> bool:
        call, outcome = self._calls[-1], firings[0].outcome
        is_asked = call.was_asked or outcome.effect == "tool_asks"
        is_allowed = super()._permit(request, firings) if is_asked else not outcome.blocks
        return is_allowed and call.ending != "not run"  # or there is no result to send

    def _subagent(self, call: ToolCall) -> None:
        file = self._reader.subagent_file(self._calls[-1])
        agent = {"agent_type": call.fields.get("tool_input.subagent_type") or "general-purpose"}
        agent |= {"agent_id": file.stem.removeprefix("agent-")} if file else {}
        started = self.fire(Event("SubagentStart", None, agent))
        outer, report = (self._agent, self._batch), self._calls[-1].output
        self._agent, self._batch = {key: started.payload[key] for key in ("agent_id", "agent_type")}, []
        for entry, following in _with_next(self._reader.entries(file) if file else iter(())):
            if isinstance(entry, Call):
                self.inner_calls.append(replace(entry, response=None))
                self.send(entry, following)
            elif isinstance(entry, Answer):
                report = entry.text
        self._agent, self._batch = outer
        self._stop(Event("SubagentStop", None, {**agent, "last_assistant_message": report}))


def _with_next(entries: Iterator[Entry]) -> Iterator[tuple[Entry, Entry | None]]:
    return ((entry, following) for entry, following in pairwise(chain(entries, [None])) if entry)


def _up_to(reader: TranscriptReader, turns: range) -> Iterator[tuple[int, Entry, Entry | None]]:
    """Each prompt starts a turn. What comes before the first belongs to it."""
    prompts, is_empty = 0, True
    for entry, following in _with_next(reader.entries()):
        prompts += isinstance(entry, Prompt)
        if (turn := max(prompts, 1)) >= turns.stop:
            return
        is_empty &= turn not in turns
        yield turn, entry, following
    if is_empty and prompts:
        raise UsageError(f"--turns: the last turn of {reader.file} is {prompts}")
    if is_empty:
        cause = "it holds no prompt or tool call of a Claude Code transcript."
        raise UsageError(" ".join([f"{reader.file}: {cause}", *reader.notes]))


def _texts_in(*entries: Entry | str) -> Iterator[str]:
    for entry in entries:
        if isinstance(entry, Call):
            yield from (text for text in (*entry.input.values(), entry.output) if isinstance(text, str))
        elif isinstance(entry, Prompt | Answer):
            yield entry.text


def replay(target: Target, transcript: Path, turns: range, lab: Lab) -> Generator[Replayed, None, None]:
    reader, host = TranscriptReader(transcript), SimulatedHost(load(target), lab)
    entries = _up_to(reader, turns)
    while (first := next(entries))[0] not in turns:  # a bad file is refused before any hook runs
        yield Replayed(first[0], (), {}, (), [*_texts_in(first[1])], ())
    world = HookWorld(permissions=UserPermissions(answer="allow", follows_rules=True), records_jq=False)
    with host.opened(HookScenario("replay", [], world, background_grace=0)) as opened:
        order = _ReplayOrder(opened.dispatcher, reader)

        def replayed(turn: int | None, entry: Entry | str) -> Replayed:
            firings = order.dispatcher.take_firings()
            runs = (run for firing in firings for run in firing.runs)
            needs = [(need.kind, need.name, need.hint) for run in runs for need in unmet_needs(host, run)]
            inner, order.inner_calls = order.inner_calls, []
            steps = written_steps(entry, inner, firings, order.places)
            return Replayed(turn, firings, order.places.stand_ins, steps, [*_texts_in(entry, *inner)], needs)

        order.fire(Event("SessionStart", variant="startup"))
        problems = [f"{file}:{line}: {why}" for file, line, why in problems_of(host.plugin)]
        yield replace(replayed(None, "start"), notes=problems)
        for turn, entry, following in chain([first], entries):
            order.send(entry, following)
            yield replayed(turn, entry)
        order.fire(Event("SessionEnd"))
        yield replace(replayed(None, "end"), notes=reader.notes)
