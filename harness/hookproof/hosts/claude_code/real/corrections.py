"""The failures of hooks, as the real host reports them."""

from collections.abc import Sequence

from hookproof.hosts.command_hooks.answer import Answer
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.hosts.command_hooks.user_config import options_named
from hookproof.model.activity import Completed, Ending

REFUSED = "Failed to run"  # how the host begins the answer of a hook that it did not start
_ERRORS = ("hook_non_blocking_error", "hook_error_during_execution")
# The host keeps no record of a failure on other events.
_IN_TRANSCRIPTS = (
    *("SessionStart", "UserPromptSubmit", "UserPromptExpansion", "PreToolUse", "PostToolUse", "Stop"),
    *("PostToolUseFailure", "PostToolBatch", "SubagentStart", "SubagentStop"),
)


def is_refusal(output: str, handler: Hook) -> bool:
    """The host names the command that it did not start, or an option of it that is not set."""
    unset = (f'Plugin option "{key}" isn\'t set' for key in options_named(handler.command))
    return output.startswith(REFUSED) and (
        output.endswith(handler.command) or any(s in output for s in unset)
    )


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
