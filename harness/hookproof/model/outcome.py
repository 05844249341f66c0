"""What a host made of an event's answers: its effect, and who got which text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

DropKind = Literal["rejected", "plain", "stderr", "key", "channel", "verdict", "size", "late", "overruled"]
Decision = Literal["allow", "ask", "defer", "block"]

_BLOCKING = (
    *("prompt_blocked", "tool_denied", "tool_deferred", "tool_input_invalid"),
    *("forces_continuation", "compaction_blocked"),
)


@dataclass(frozen=True)
class Dropped:
    text: str
    why: str
    kind: DropKind = "channel"
    key: str = ""


@dataclass(frozen=True)
class Delivery:
    audience: str  # model, subagent, compaction or user
    text: str
    channel: str = ""


@dataclass(frozen=True)
class PermissionRule:
    decision: Decision
    text: str
    file: str = ""  # empty for one that the host is given as an option
    line: int = 1

    def __str__(self) -> str:
        verb = {"block": "denies", "ask": "asks about"}.get(self.decision, "allows")
        return f"`{self.text}`{f' at {self.file}:{self.line}' if self.file else ''} {verb} the call"


@dataclass
class Outcome:
    effect: str = "none"
    deliveries: list[Delivery] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    updated_input: Mapping[str, Any] | None = None
    permission: Decision | None = None  # what the hooks decided, which `ends_turn` may hide
    rule: PermissionRule | None = None  # the one that decided a call
    replaces_result: bool = False  # the model does not get what the tool gave

    @property
    def blocks(self) -> bool:
        return self.effect in _BLOCKING

    @property
    def model(self) -> list[str]:
        """A subagent and the writer of a compaction summary are models too."""
        return [delivery.text for delivery in self.deliveries if delivery.audience != "user"]

    @property
    def user(self) -> list[str]:
        return [delivery.text for delivery in self.deliveries if delivery.audience == "user"]
