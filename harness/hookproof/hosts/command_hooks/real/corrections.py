"""A handler's answer as the real host took it. The simulator's reading only supplies the explanations."""

from collections.abc import Sequence
from dataclasses import replace

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.model.outcome import Delivery, Dropped

_ENOUGH = 60  # characters by which two texts are taken for the same


def corrected(expected: Answer, handler: Hook, heard: Sequence[Delivery], effect: str) -> Answer:
    sent = [delivery for delivery in heard if delivery.audience != "user"]
    dropped = [dropped for dropped in expected.dropped if not _arrived(dropped, sent)]
    dropped += (
        Dropped(delivery.text, "the real host did not pass it on", "overruled", delivery.channel)
        for delivery in expected.deliveries
        if delivery.audience != "user" and not any(_alike(delivery.text, other.text) for other in sent)
    )
    answer = replace(expected, deliveries=[_named(delivery, expected) for delivery in heard], dropped=dropped)
    if answer.decision == "block" and effect == "none" and handler.facts.block != "feedback":
        answer.drop(answer.reason or "the block", "the real host did not block", "verdict")
        answer.decision = None
    return answer


def _alike(text: str, other: str) -> bool:
    return text.strip()[:_ENOUGH] in other or other[:_ENOUGH] in text


def _arrived(dropped: Dropped, sent: Sequence[Delivery]) -> bool:
    if dropped.kind == "rejected":
        return any(d.channel not in ("stdout", "stderr") and d.text[:_ENOUGH] in dropped.text for d in sent)
    channel = {"plain": "stdout", "stderr": "stderr"}.get(dropped.kind, dropped.key)
    return any(d.channel == channel and _alike(dropped.text, d.text) for d in sent)


def _named(delivery: Delivery, expected: Answer) -> Delivery:
    """Stderr has two uses, which contracts tell apart."""
    if delivery.channel == "stderr" and expected.decision == "block":
        return replace(delivery, channel="reason")
    is_error = delivery.channel == "stderr" and expected.error and delivery.audience == "user"
    return replace(delivery, channel="error") if is_error else delivery
