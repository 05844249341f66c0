"""A handler's answer as the real host took it. The simulator's reading only supplies the explanations."""

from collections.abc import Sequence
from dataclasses import replace

from hookproof.hosts.claude_code.real.program import Message
from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.user_config import options_named
from hookproof.model.activity import Completed, Ending
from hookproof.model.outcome import Delivery, Dropped

REFUSED = "Failed to run"  # how the host begins the answer of a hook that it did not start
_ERRORS = ("hook_non_blocking_error", "hook_error_during_execution")
# The host keeps no record of a failure on other events.
_IN_TRANSCRIPTS = (
    *("SessionStart", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse", "Stop"),
    *("PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop"),
)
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


def is_refusal(output: str, handler: Hook) -> bool:
    """The host names the command that it did not start, or an option of it that is not set."""
    unset = (f'Plugin option "{key}" isn\'t set' for key in options_named(handler.command))
    return output.startswith(REFUSED) and (
        output.endswith(handler.command) or any(s in output for s in unset)
    )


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


def error_of(answer: Answer, handler: Hook, done: Completed, records: Sequence[Message]) -> str | None:
    is_our_kill = done.ending not in (Ending.EXITED, Ending.NOT_STARTED)  # which the host takes for a crash
    if handler.event not in _IN_TRANSCRIPTS or is_our_kill:
        return answer.error
    errors = [
        str(record.get("stderr") or record.get("content")) for record in records if record["type"] in _ERRORS
    ]
    # The transcript has each failure to read an answer only once. The stream has them all.
    errors += [
        r["output"]
        for r in records
        if r["type"] == "system" and r["outcome"] == "error" and r["output"].startswith(REFUSED)
    ]
    return (answer.error or errors[0]) if errors and (done.exit != 0 or done.stdout.strip()) else None
