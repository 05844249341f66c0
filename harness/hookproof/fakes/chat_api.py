"""A scripted model behind the OpenAI-compatible chat completions API."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hookproof.fakes.http import Reply


@dataclass(frozen=True)
class ModelReply:
    """A text, or else calls of tools, or with a `status` other than 200 an error."""

    text: str = "Done."
    calls: Sequence[Mapping[str, Any]] = ()  # each has an `id`, a `tool` and `arguments`
    tokens: int = 10  # that the request is said to have used
    status: int = 200

    def reply(self, *, is_streamed: bool = True) -> Reply:
        if self.status != 200:
            return Reply(self.status, b'{"error":{"message":"The provider gave no answer."}}')
        calls = [
            {"index": index, "id": call["id"], "type": "function"}
            | {"function": {"name": call["tool"], "arguments": json.dumps(call["arguments"])}}
            for index, call in enumerate(self.calls)
        ]
        delta = {"role": "assistant", **({"tool_calls": calls} if calls else {"content": self.text})}
        ending = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": self.tokens, "completion_tokens": 1, "total_tokens": self.tokens + 1}
        if not is_streamed:
            return Reply(body=json.dumps({"choices": [ending | {"message": delta}], "usage": usage}).encode())
        chunks = ({"choices": [{"index": 0, "delta": delta}]}, {"choices": [ending], "usage": usage})
        return streamed(*chunks, "[DONE]")


def streamed(*events: object) -> Reply:
    """As server-sent events."""
    lines = (f"data: {event if isinstance(event, str) else json.dumps(event)}\n\n" for event in events)
    return Reply(body="".join(lines).encode(), content_type="text/event-stream")


class Answers:
    """What the model has yet to say in each conversation. After that it says that it is done."""

    def __init__(self) -> None:
        self._waiting: dict[str, deque[ModelReply]] = defaultdict(deque)

    def script(self, conversation: str, answers: Iterable[ModelReply]) -> None:
        self._waiting[conversation] = deque(answers)

    def next(self, conversation: str) -> ModelReply:
        waiting = self._waiting[conversation]
        return waiting.popleft() if waiting else ModelReply()


def said_in(request: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The role and the text of each message."""

    def text(content: Any) -> str:
        if isinstance(content, list):
            return "\n".join(str(part["text"]) for part in content if "text" in part)
        return str(content or "")

    return [(message["role"], text(message.get("content"))) for message in request["messages"]]
