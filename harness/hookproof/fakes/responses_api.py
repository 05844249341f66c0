"""A scripted model behind OpenAI's Responses API, with streamed replies."""

import json
import uuid
from collections.abc import Mapping
from typing import Any

from hookproof.fakes.chat_api import ModelReply, streamed
from hookproof.fakes.http import Reply


def reply(answer: ModelReply) -> Reply:
    """A call whose `arguments` are a text is one of a free-form tool. A call may have a `namespace`."""
    if answer.status != 200:
        error = {"type": "invalid_request_error", "message": "scripted error"}
        return Reply(answer.status, json.dumps({"error": error}).encode())
    name = uuid.uuid4().hex
    content = [{"type": "output_text", "text": answer.text}]
    message = {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content}
    items = [*map(_item, answer.calls)] or [message]
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    return streamed(
        {"type": "response.created", "response": {"id": f"resp_{name}"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": f"resp_{name}", "usage": usage}},
    )


def _item(call: Mapping[str, Any]) -> dict[str, Any]:
    item = {"call_id": call["id"], "name": call["tool"]} | {k: call[k] for k in call.keys() & {"namespace"}}
    if isinstance(call["arguments"], str):
        return {"type": "custom_tool_call", **item, "input": call["arguments"]}
    return {"type": "function_call", **item, "arguments": json.dumps(call["arguments"])}


def said_in(request: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The role and the text of each message. A tool's result has the role `tool`."""
    said = []
    for item in request["input"]:
        content = item.get("content") or item.get("output") or []
        texts = (
            [content] if isinstance(content, str) else [part["text"] for part in content if "text" in part]
        )
        said += [(item.get("role", "tool"), text) for text in texts]
    return said
