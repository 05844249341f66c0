"""Play a scenario's steps as the events that a host would fire. Each host gives its own order."""

import uuid
from abc import ABC, abstractmethod
from typing import Any

from hookproof.hosts.command_hooks.dispatch import Dispatcher
from hookproof.hosts.command_hooks.payloads import (
    HOME,
    PLUGIN,
    RECORDED_PROJECT,
    RECORDED_SESSION,
    build_payload,
)
from hookproof.hosts.command_hooks.scenario import Clear, Compaction, RunScript, SwitchSession, ToolCall, Turn
from hookproof.hosts.command_hooks.trace import HookFiring
from hookproof.model.scenario import Event


class EventOrder(ABC):
    """One session. Steps come with the host's own names for events, tools and fields."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self.dispatcher, self.places, self.facts = dispatcher, dispatcher.places, dispatcher.plugin.facts
        self.id = str(uuid.uuid4())
        self._name, self._other_ids = "main", dict[str, str]()

    def play(self) -> None:
        for number, step in enumerate(self.dispatcher.scenario.steps):
            self.dispatcher.enter_step(number)
            match step:
                case Event():
                    self.fire(step)
                case ToolCall():
                    self.call(step)
                case Turn():
                    self.turn(step)
                case Compaction():
                    self.compact()
                case Clear():
                    self.clear()
                case RunScript():
                    self.dispatcher.run_script(step, self.id)
                case SwitchSession():
                    self.switch_to(step.name)

    def switch_to(self, name: str) -> None:
        self._other_ids[self._name] = self.id
        self._name, self.id = name, self._other_ids.get(name) or str(uuid.uuid4())

    @abstractmethod
    def turn(self, turn: Turn) -> None:
        """Fire the events from a prompt to the end of the reply."""

    @abstractmethod
    def call(self, call: ToolCall) -> bool:
        """Fire the events around a tool call. False where a hook ends the turn."""

    def compact(self) -> None:
        """Fire the events around a compaction, if the host has any."""
        return

    def clear(self) -> None:
        """Fire the events of a user who starts afresh, if the host has any."""
        return

    def fire(self, event: Event) -> HookFiring:
        return self.dispatcher.fire(event, self.payload(event), before_hooks=lambda: None)

    def replacements(self) -> dict[str, str]:
        """This session's paths and ids, by those in the recordings."""
        folders = {RECORDED_PROJECT: str(self.places.project), PLUGIN: str(self.places.install)}
        return {**folders, HOME: str(self.places.home), RECORDED_SESSION: self.id}

    def payload(self, event: Event) -> dict[str, Any]:
        payload = build_payload(self.facts, event, self.replacements(), str(self.places.cwd_during(event)))
        if chosen_id := self.dispatcher.scenario.world.session_id:
            payload[self.facts.events[event.name].spelled("session_id")] = event.fields.get(
                "session_id", chosen_id
            )
        return payload
