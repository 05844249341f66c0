"""What the model is to say, and everything that the host was seen to do, with the time of each."""

import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hookproof.hosts.claude_code.answer import detaches
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.hosts.command_hooks.real.sightings import Payload, SeenEvent, Started
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.model.scenario import Event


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


def would_wake(started: Started) -> bool:
    return bool(started.handler.spec.get("asyncRewake")) and started.tap.exit == 2


def is_async(started: Started) -> bool:
    return started.handler.is_async or detaches(started.tap.stdout[:200].decode(errors="replace"))


@dataclass(eq=False, kw_only=True)
class Sighting(SeenEvent):
    """One event that the host fired."""

    use: Use | None
    exchange: UserAction
    untapped: list[Hook] = field(default_factory=list)  # the host calls these with no command
    responses: list[Message] = field(default_factory=list)  # its own report of each answer

    @property
    def name(self) -> str:
        return str(self.payload["hook_event_name"])
