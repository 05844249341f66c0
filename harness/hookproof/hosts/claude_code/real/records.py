"""What the host told the user, and what its transcripts say about hooks."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hookproof.fakes.messages_api import texts_in
from hookproof.hosts.claude_code.real.deliveries import Heard
from hookproof.hosts.claude_code.real.journal import UserAction
from hookproof.hosts.command_hooks.real.process import Message

ECHO = "<local-command-std"  # the output of a slash command: shown to the user, and repeated to the model
# The records that the terminal draws, and where each has its text.
_DRAWN = {
    "hook_system_message": "content",
    "hook_non_blocking_error": "stderr",
    "hook_stopped_continuation": "message",
    "hook_blocking_error": "blockingError",
    "stop_hook_summary": "hookAdditionalContext",
}


def hook_records(transcripts: Path) -> list[Message]:
    """Each has `at`, and `in_view` unless it is a subagent's."""
    found = {}
    for file in transcripts.rglob("*.jsonl"):
        for text in file.read_bytes().splitlines() if file.is_file() and not file.is_symlink() else ():
            with suppress(ValueError, KeyError, TypeError):  # a hook may have written there
                line = json.loads(text) if b"hook" in text else {}
                record = line.get("attachment") or {**line, "type": line["subtype"], "hookEvent": "Stop"}
                if "hook" in record["type"]:
                    at = datetime.fromisoformat(line["timestamp"]).timestamp()
                    found[line["uuid"]] = {**record, "at": at, "in_view": not line["isSidechain"]}
    return sorted(found.values(), key=lambda record: record["at"])


def shown(exchanges: Sequence[UserAction], records: Sequence[Message]) -> list[Heard]:
    streamed = [(at, list(_notices(m))) for exchange in exchanges for at, m in exchange.messages]
    drawn = [(r["at"], list(_drawn(r))) for r in records if r["in_view"] and r["type"] in _DRAWN]
    return [Heard("user", at, texts) for at, texts in sorted(streamed + drawn) if texts]


def _drawn(record: Message) -> Iterator[str]:
    value = record.get(_DRAWN[record["type"]])
    value = value.get("blockingError") if isinstance(value, dict) else value
    yield from (
        str(text)
        for text in [*record.get("hookErrors", ()), *(value if isinstance(value, list) else [value])]
    )


def _notices(message: Message) -> Iterator[str]:
    if message["type"] == "stderr" or message.get("subtype") == "informational":
        # The host begins each line of a message with the hook's name.
        yield re.sub(r"\n\S+ says: ?", "\n", message["content"])
    elif message["type"] == "control_request":
        yield str(message["request"].get("decision_reason", ""))
    elif message["type"] in ("user", "assistant") and not message.get("parent_tool_use_id"):
        content = message["message"]["content"]
        errors = [block for block in content if block.get("is_error")] if isinstance(content, list) else []
        yield from texts_in(errors)
        is_the_hosts = message["message"].get("model") == "<synthetic>"
        yield from (text for text in texts_in(content) if is_the_hosts or text.startswith(ECHO))
