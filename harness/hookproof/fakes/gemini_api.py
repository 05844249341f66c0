"""A scripted model behind Google's Gemini API."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from hookproof.fakes.chat_api import ModelReply, streamed
from hookproof.fakes.http import Reply


def method_of(target: str) -> str:
    """Such as `streamGenerateContent` or `countTokens`."""
    return target.partition("?")[0].rpartition(":")[2]


def reply(answer: ModelReply, method: str) -> Reply:
    if answer.status != 200:
        error = {"code": answer.status, "message": "scripted error"}
        return Reply(answer.status, json.dumps({"error": error}).encode())
    if method == "countTokens":
        return Reply(body=b'{"totalTokens": 100}')
    calls: list[Any] = [
        {"functionCall": {"name": call["tool"], "args": call["arguments"]}} for call in answer.calls
    ]
    content = {"role": "model", "parts": calls or [{"text": answer.text}]}
    whole = {
        "candidates": [{"content": content, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }
    return streamed(whole) if method.startswith("stream") else Reply(body=json.dumps(whole).encode())


def said_in(request: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The role and the text of each part, and of each text in a tool's result."""
    return [
        ("assistant" if content.get("role") == "model" else "user", text)
        for content in request.get("contents", ())
        for part in content.get("parts", ())
        for text in _texts([part.get("text"), part.get("functionResponse", {}).get("response")])
    ]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _texts(item)
