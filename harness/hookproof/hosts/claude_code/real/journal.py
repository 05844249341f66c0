"""What the model is to say, and everything that the host was seen to do, with the time of each."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hookproof.hosts.claude_code.answer import detaches
from hookproof.hosts.claude_code.real.program import Message
from hookproof.hosts.claude_code.real.taps import Tap
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.model.activity import Change, Request
from hookproof.model.scenario import Event
from hookproof.sandbox.clock import Stopwatch

Payload = Mapping[str, Any]


@dataclass(eq=False)
class Use:
    """A tool call that the scripted model makes."""

    tool: str
    input: Mapping[str, Any]
    call: ToolCall | None = None  # None where it only prepares the way for another
    output: str = ""  # what the tool gives, or the subagent reports
    inner: list["Use"] = field(default_factory=list)
    decision: str | None = None  # the harness's own answer on PreToolUse
    elicits: str = ""
    is_made: bool = False
    id: str = field(default_factory=lambda: f"toolu_{uuid.uuid4().hex[:24]}")


# Says which step an event belongs to. With None it only leads there, and the plugin's hooks sit it out.
Cast = Callable[[Payload, Use | None], Event | None]


@dataclass(eq=False)
class UserAction:
    """One thing that the user does, and all that follows until the host is idle."""

    cast: Cast = lambda *_: None
    uses: Sequence[Use] = ()
    reply: str = "Done."
    mishap: str | None = None  # "error", "interrupt" or "full": what befalls the first request
    continues: str | None = None  # the stop event that the harness blocks once
    messages: list[tuple[float, Message]] = field(default_factory=list)
    sightings: list["Sighting"] = field(default_factory=list)
    questions: list["Asked"] = field(default_factory=list)


@dataclass(frozen=True)
class Asked:
    """A request to the model."""

    audience: str  # model, subagent or compaction
    news: Sequence[str]
    at: float = field(default_factory=time.time)

    @property
    def is_a_wake(self) -> bool:
        return any("<task-notification>" in text and "hook feedback" in text for text in self.news)


@dataclass
class Started:
    handler: Hook
    tap: Tap
    notes: Path
    stopwatch: Stopwatch = field(default_factory=Stopwatch)
    exports: str = ""

    @property
    def would_wake(self) -> bool:
        return bool(self.handler.spec.get("asyncRewake")) and self.tap.exit == 2

    @property
    def is_async(self) -> bool:
        return self.handler.is_async or detaches(self.tap.stdout[:200].decode(errors="replace"))


@dataclass(eq=False)
class Sighting:
    """One event that the host fired."""

    payload: Payload
    event: Event | None
    use: Use | None
    exchange: UserAction
    had_transcript: bool
    step: int
    at: float = field(default_factory=time.time)
    started: list[Started] = field(default_factory=list)
    sat_out: list[Hook] = field(default_factory=list)  # selected by the host, and left out by the scenario
    untapped: list[Hook] = field(default_factory=list)  # the host calls these with no command
    responses: list[Message] = field(default_factory=list)  # its own report of each answer
    requests: tuple[Request, ...] = ()
    changes: tuple[Change, ...] = ()

    @property
    def name(self) -> str:
        return str(self.payload["hook_event_name"])
