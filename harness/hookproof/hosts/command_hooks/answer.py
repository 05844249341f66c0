"""What a host makes of one handler's output and exit code. Each host has a reader that fills it in."""

from dataclasses import dataclass, field
from typing import Any

from hookproof.common.words import ends_of
from hookproof.model.outcome import Decision, Delivery, DropKind, Dropped

KEPT_TEXT = 200_000  # characters of any one text that a trace keeps


@dataclass
class Answer:
    document: dict[str, Any] | None = None  # the JSON that was accepted
    deliveries: list[Delivery] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    error: str | None = None  # a hook error, which blocks nothing
    decision: Decision | None = None
    reason: str = ""  # for the decision; empty where the hook gave none
    default_reason: str = "Blocked by hook"  # what the host says in its place
    halts: bool = False
    continues: bool = False  # context on a stop event, which makes the agent go on
    wakes: bool = False
    interrupts: bool = False
    updated_input: dict[str, Any] | None = None
    is_async: bool = False

    def deliver(self, audience: str, text: str, channel: str) -> None:
        if text.strip():
            self.deliveries.append(Delivery(audience, ends_of(text, KEPT_TEXT), channel))

    def drop(self, text: str, why: str, kind: DropKind, key: str = "") -> None:
        if text.strip():
            self.dropped.append(Dropped(ends_of(text, KEPT_TEXT), why, kind, key))
