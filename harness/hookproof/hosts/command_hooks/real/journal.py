"""What the model is to do, and everything that the host was seen to do, with the time of each."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hookproof.hosts.command_hooks.fact_tables import EventFacts
from hookproof.hosts.command_hooks.real.deliveries import HeardTexts
from hookproof.hosts.command_hooks.real.sightings import Payload, SeenEvent
from hookproof.hosts.command_hooks.real.wiring import Wire
from hookproof.hosts.command_hooks.scenario import ToolCall
from hookproof.model.scenario import Event

ANY_PROMPT = "Add a greeting to app.py"


@dataclass(eq=False)
class ModelCall:
    """A tool call that the scripted model makes, with the tool and the input that hooks are told of."""

    tool: str
    input: Mapping[str, Any]
    step: ToolCall | None = None  # None where it only prepares the way for another
    output: str = ""  # what the tool gives, or the subagent reports
    inner: Sequence["ModelCall"] = ()
    starts_subagent: bool = False
    awaits_subagent: bool = False
    made_at: float | None = None
    was_put_to_the_user: bool = False
    command_that_ran: str | None = None  # of a shell

    @property
    def fails(self) -> bool:
        return bool(self.step and self.step.fails)


# Says which step an event belongs to. With None it only leads there, and the plugin's hooks sit it out.
Cast = Callable[[EventFacts, Payload, ModelCall | None], Event | None]


@dataclass(eq=False)
class Action:
    """One thing that the user does, and all that follows until the host is idle."""

    cast: Cast = lambda *_: None
    calls: Sequence[ModelCall] = ()
    prompt: str = ANY_PROMPT
    reply: str = "Done."
    approves: bool = False  # the user, when the host asks about a call
    mishap: str | None = None  # "error" or "interrupt": what befalls the request
    continues: str | None = None  # the stop event that the harness blocks once
    is_compacting: bool = False
    sightings: list["HostEvent"] = field(default_factory=list)
    requests: list[HeardTexts] = field(default_factory=list)  # what was new in each
    shown: list[HeardTexts] = field(default_factory=list)
    errors: list["HookError"] = field(default_factory=list)


@dataclass(frozen=True)
class HookError:
    """The host's own report that a hook failed."""

    event: str
    text: str
    at: float = field(default_factory=time.time)


@dataclass(eq=False, kw_only=True)
class HostEvent(SeenEvent):
    facts: EventFacts
    call: ModelCall | None
    action: Action
    audience: str  # whose event it is: the model's or a subagent's
    wires: list[Wire] = field(default_factory=list)
    payloads: dict[str, Payload] = field(default_factory=dict)  # under each of the host's names for it
    is_open: bool = True  # more hooks may join it

    def asked_after(self, audience: str) -> bool:
        return any(heard.audience == audience and heard.at > self.at for heard in self.action.requests)
