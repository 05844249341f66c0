"""The events that a real host was seen to fire, and the hooks that it started for them."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hookproof.common.words import ends_of
from hookproof.hosts.command_hooks.answer import KEPT_TEXT, Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.setting import Setting
from hookproof.hosts.command_hooks.real.taps import Tap
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Change, Completed, Request
from hookproof.model.sandbox import Process
from hookproof.model.scenario import Event
from hookproof.sandbox.clock import Stopwatch
from hookproof.sandbox.notes import read_notes

Payload = Mapping[str, Any]


@dataclass
class Started:
    handler: Hook
    tap: Tap
    notes: Path
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    exports: str = ""


@dataclass(eq=False, kw_only=True)
class SeenEvent:
    payload: Payload
    event: Event | None  # None where it only leads to a step, and the plugin's hooks sit it out
    had_transcript: bool
    step: int
    at: float = field(default_factory=time.time)
    started: list[Started] = field(default_factory=list)
    sat_out: list[Hook] = field(default_factory=list)  # selected by the host, and left out by the scenario
    requests: tuple[Request, ...] = ()
    changes: tuple[Change, ...] = ()

    def run_of(
        self,
        started: Started,
        done: Completed,
        answer: Answer,
        setting: Setting,
        time_limit: float,
        survivors: Sequence[Process],
    ) -> HookRun:
        assert self.event
        return HookRun(
            started.handler,
            self.event,
            self.payload,
            replace(done, stdout=ends_of(done.stdout, KEPT_TEXT), stderr=ends_of(done.stderr, KEPT_TEXT)),
            answer,
            setting.scenario,
            setting.places,
            time_limit,
            self.had_transcript,
            str(started.notes),
            started.exports,
            read_notes(started.notes),
            tuple(process for process in survivors if process.notes == str(started.notes)),
            requests=self.requests,
            changes=self.changes,
        )
