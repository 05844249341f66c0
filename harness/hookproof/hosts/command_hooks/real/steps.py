"""Play one step. A lone event is provoked by the shortest session that leads to it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from hookproof.common.words import excerpt
from hookproof.hosts.command_hooks import payloads
from hookproof.hosts.command_hooks.fact_tables import EventFacts
from hookproof.hosts.command_hooks.real.driver import HostDriver
from hookproof.hosts.command_hooks.real.journal import Action, ModelCall
from hookproof.hosts.command_hooks.real.sightings import Payload
from hookproof.hosts.command_hooks.scenario import Clear, Compaction, Step, ToolCall, Turn
from hookproof.model.scenario import Event

# By these, one of an action's events is told from others of its name.
_TELLING = ("stop_hook_active", "trigger", "kind", "status")
_OF_A_SESSION = ("SessionStart", "SessionEnd")
_SHARED_BY_TURNS = ("UserPromptSubmit", "Stop")
_MISHAPS = {"failed": "error", "cancelled": "interrupt"}


class StepPlayer:
    def __init__(self, driver: HostDriver) -> None:
        self.driver, self.facts, self._scenario = driver, driver.facts, driver.setting.scenario
        self._approves = self._scenario.world.permissions.answer == "allow"
        self._has_turn = False

    def play(self, step: Step) -> str | None:
        """Says why, where the real host cannot be brought to do what the step asks."""
        match step:
            case Event():
                return self._provoke(step)
            case Turn():
                calls = self._calls(replace(call, probe=call.probe or step.probe) for call in step.calls)
                return self._converse(
                    Action(_of_a_turn, [*calls], str(step.prompt), step.reply, self._approves)
                )
            case ToolCall():
                return self._converse(Action(_of_a_call, [*self._calls([step])], approves=self._approves))
            case Compaction():
                self._compact(Action(_of_a_session))
            case Clear():
                self._start(Action(_of_a_session), "clear")
            case _:
                return "only the simulator can"
        return None

    def finish(self) -> None:
        self._flush()
        self.driver.settle()

    def _flush(self) -> None:
        """Take one more turn if a hook has printed something, which the model may get only then."""
        actions = self.driver.actions
        asked = max((h.at for a in actions for h in a.requests if h.audience == "model"), default=0)
        late = (s for action in actions for s in action.sightings if s.at > asked or _is_async(s.started))
        if self.driver.is_open and any(h.tap.stdout or h.tap.stderr for s in late for h in s.started):
            self._say(Action())

    def _open(self, *, with_turn: bool = False) -> None:
        needs_turn = (with_turn or self._scenario.has_history) and not self._has_turn
        if not self.driver.is_open:
            self._start(Action(), "startup")  # with a turn, since some hosts start a session only then
        elif needs_turn:
            self._say(Action())

    def _start(self, action: Action, source: str) -> None:
        if source != "startup":
            self._open(with_turn=True)
        self._flush()
        if self.driver.is_open and source != "clear":
            self._end(Action())
        self.driver.begin(action)
        if source != "resume":
            self.driver.script.forget()
            self._has_turn = False
        self.driver.open(source)
        self.driver.is_open = True
        self._send()

    def _end(self, action: Action) -> None:
        self.driver.begin(action)
        self.driver.end()
        self.driver.is_open = False
        self.driver.settle()

    def _say(self, action: Action) -> None:
        self.driver.begin(action)
        self._send()

    def _send(self) -> None:
        self.driver.send(self.driver.action.prompt)
        self.driver.settle()
        self._has_turn |= bool(self.driver.action.requests)

    def _turn(self, action: Action) -> None:
        self._say(action) if self.driver.is_open else self._first_turn(action)

    def _first_turn(self, action: Action) -> None:
        if self._scenario.has_history:
            self._open()
            self._say(action)
        else:
            self._start(action, "startup")

    def _compact(self, action: Action) -> None:
        self._open(with_turn=True)
        self._flush()
        self.driver.begin(action)
        action.is_compacting = True
        self.driver.compact()
        self.driver.settle()
        action.is_compacting = False
        self._send()  # some hosts start the new session only now

    def _converse(self, action: Action) -> str | None:
        self._turn(action)
        seen = [sighting.call for sighting in action.sightings if sighting.facts.role == "PreToolUse"]
        stopped = any(sighting.started for sighting in action.sightings if not sighting.facts.about_a_tool)
        unseen = [call.tool for call in action.calls if call.step and call.made_at and call not in seen]
        return f"it refuses that call of {unseen[0]} before any hook runs" if unseen and not stopped else None

    def _payload(self, event: Event) -> dict[str, Any]:
        """What the simulator would send."""
        places = self.driver.setting.places
        folders = {payloads.RECORDED_PROJECT: str(places.project), payloads.PLUGIN: str(places.install)}
        return payloads.build_payload(self.facts, event, folders, str(places.project))

    def _calls(self, steps: Iterable[ToolCall], like: Event | None = None) -> Iterator[ModelCall]:
        for step in steps:
            before = like or Event(self.facts.event_for("PreToolUse") or "", step.tool, step.fields)
            given = self.facts.events[before.name].value_in(self._payload(before), "tool_input")
            results = (
                str(text) for key, text in step.fields.items() if key.startswith(("tool_res", "toolRes"))
            )
            is_agent = step.tool in self.driver.agent_tools
            usual = "Done." if is_agent else "oops\n" if step.fails else "hello\nwarn\n"
            usual = "hi" if self.facts.is_mcp_tool(step.tool) else usual
            output = step.report or next(results, usual)
            yield (
                call := ModelCall(step.tool, given or {}, step, output, [*self._calls(step.inner)], is_agent)
            )
            yield from self.driver.calls_after(call)

    def _provoke(self, event: Event) -> str | None:
        facts, asked = self.facts.events[event.name], self._payload(event)
        is_inside = "subagent" in (event.variant or "") or facts.role.startswith("Subagent")
        action = Action(_Lone(event, facts, asked), [*self._calls_for(event, asked, is_inside=is_inside)])
        action.approves = self._approves or facts.role not in ("PreToolUse", "PermissionRequest")
        action.mishap = "interrupt" if facts.role == "Interrupt" else _MISHAPS.get(asked.get("status", ""))
        action.continues = event.name if asked.get("stop_hook_active") else None
        if not is_inside:
            action.prompt = str(
                asked.get("prompt") or facts.value_in(asked, "initial_prompt") or action.prompt
            )
            action.reply = str(
                event.fields.get("last_assistant_message", event.fields.get("prompt_response", "Done."))
            )
        source = str(asked.get("source") or asked.get("reason"))
        if asked.get("trigger") == "manual" or source == "compact" or "compaction" in asked.get("kind", ""):
            self._compact(action)
        elif facts.role == "SessionStart" or source == "clear":
            self._start(action, source if source in ("resume", "clear") else "startup")
        elif facts.role == "SessionEnd":
            self._open()
            self._flush()
            self._end(action)
        else:
            self._turn(action)
        if not (seen := next((sighting for sighting in action.sightings if sighting.event), None)):
            return "it did not send that event"
        return _difference(event, facts, asked, seen.payloads.get(event.name, seen.payload))

    def _calls_for(self, event: Event, asked: Payload, *, is_inside: bool) -> Iterator[ModelCall]:
        facts, shell = self.facts.events[event.name], self.facts.default_tool
        touch = ToolCall(shell, {"tool_input.command": "touch c.txt"})
        if event.variant == "edit":  # a notice of that kind
            touch = ToolCall(self.facts.tool_for("Write") or shell)
        if facts.about_a_tool:
            fails = facts.role == "PostToolUseFailure" or event.variant in ("exit-3", "error")
            step = ToolCall(event.tool or shell, event.fields, fails)
            is_own = facts.role != "PermissionRequest" or step.tool == shell  # else it has another shape
            calls = [*self._calls([step], event if is_own else None)]
        elif facts.role in (*_OF_A_SESSION, *_SHARED_BY_TURNS) or is_inside or "Compact" in facts.role:
            calls = []
        else:
            calls = [*self._calls([touch])]  # so that the event has something to hold up
        if is_inside:
            calls, inner = [*self._calls([ToolCall(self.driver.agent_tools[0])])], calls
            calls[0].inner, calls[0].step = inner, None
        return iter(calls)


class _Lone:
    """Picks the first event that is the step's."""

    def __init__(self, event: Event, facts: EventFacts, asked: Payload) -> None:
        self._event, self._facts, self._asked, self._is_taken = event, facts, asked, False

    def __call__(self, facts: EventFacts, payload: Payload, call: ModelCall | None) -> Event | None:
        is_alike = all(payload.get(key) == self._asked.get(key) for key in _TELLING)
        if facts.role in _SHARED_BY_TURNS:
            is_alike &= _is_a_subagents(payload) == _is_a_subagents(self._asked)
        if facts.about_a_tool:
            is_alike &= bool(call and call.step)
        if self._is_taken or facts.role != self._facts.role or not is_alike:
            return None
        self._is_taken = True
        return self._event


def _is_a_subagents(payload: Payload) -> bool:
    return "agent_id" in payload or "agentId" in payload


def _is_async(started: Iterable[Any]) -> bool:
    return any(each.handler.is_async for each in started)


def _of_a_call(facts: EventFacts, payload: Payload, call: ModelCall | None) -> Event | None:
    if facts.about_a_tool:
        return (
            Event(facts.name, call.tool, call.step.fields, probe=call.step.probe)
            if call and call.step
            else None
        )
    return Event(facts.name) if facts.role.startswith(("Subagent", "Notification")) else None


def _of_a_turn(facts: EventFacts, payload: Payload, call: ModelCall | None) -> Event | None:
    if facts.about_a_tool:
        return _of_a_call(facts, payload, call)
    return None if facts.role in _OF_A_SESSION else Event(facts.name)


def _of_a_session(facts: EventFacts, payload: Payload, call: ModelCall | None) -> Event | None:
    is_own = facts.role in _OF_A_SESSION or payload.get("trigger") == "manual"
    return Event(facts.name, variant=payload.get("source") or payload.get("trigger")) if is_own else None


def _difference(event: Event, facts: EventFacts, asked: Payload, sent: Payload) -> str | None:
    """The first of the step's own fields that the host filled in otherwise."""
    for key in event.fields:
        wanted, got = (_at(payload, facts.spelled(key)) for payload in (asked, sent))
        is_wrapped = key.startswith(("tool_res", "toolRes")) and json.dumps(wanted)[1:-1] in json.dumps(got)
        if wanted != got and not is_wrapped:
            return f"it chooses `{key}` itself, and sent {excerpt(json.dumps(got), 80)}"
    return None


def _at(value: Any, key: str) -> Any:
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value
