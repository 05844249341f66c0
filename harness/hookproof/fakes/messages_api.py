"""Anthropic's Messages API, as far as a host needs it: read a request, and send a scripted message."""

import json
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from hookproof.fakes.http import Reply
from hookproof.model.activity import Request

PATH = "/v1/messages"
USUAL_INPUT_TOKENS = 100


@dataclass(frozen=True)
class Question:
    body: Mapping[str, Any]
    headers: Mapping[str, str]

    @classmethod
    def read(cls, request: Request) -> Self | None:
        """None for any other request."""
        try:
            body = json.loads(request.body)
        except ValueError:
            return None
        is_one = request.target.partition("?")[0] == PATH and isinstance(body, dict) and "messages" in body
        return cls(body, request.headers) if is_one else None

    @property
    def tools(self) -> list[str]:
        return [tool.get("name", "") for tool in self.body.get("tools", ())]

    @property
    def news(self) -> list[str]:
        """Each text that follows the model's last message."""
        texts: list[str] = []
        for message in self.body["messages"]:
            texts = [] if message["role"] == "assistant" else [*texts, *texts_in(message["content"])]
        return texts

    def reply(self, block: Mapping[str, Any], input_tokens: int = USUAL_INPUT_TOKENS) -> Reply:
        """A message of one block: `text`, or `tool_use`."""
        stop = {"stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn"}
        message = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": self.body.get("model"),
            "usage": {"input_tokens": input_tokens, "output_tokens": 10},
        }
        if not self.body.get("stream"):
            return Reply(body=json.dumps({**message, "content": [block], **stop}).encode())
        empty: dict[str, Any]
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events: dict[str, dict[str, Any]] = {
            "message_start": {"message": {**message, "content": [], "stop_reason": None}},
            "content_block_start": {"index": 0, "content_block": {**block, **empty}},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": stop, "usage": {"output_tokens": 10}},
            "message_stop": {},
        }
        lines = (f"event: {kind}\ndata: {json.dumps({'type': kind, **e})}\n\n" for kind, e in events.items())
        return Reply(body="".join(lines).encode(), content_type="text/event-stream")


def refusal(status: int) -> Reply:
    error = {"type": "invalid_request_error", "message": "scripted error"}
    return Reply(status, json.dumps({"type": "error", "error": error}).encode())


def texts_in(content: Any) -> Iterator[str]:
    """The texts of a message, those inside tool results too."""
    if isinstance(content, str):
        yield content
    for block in content if isinstance(content, list) else ():
        yield from texts_in(block.get("text") or block.get("content"))
