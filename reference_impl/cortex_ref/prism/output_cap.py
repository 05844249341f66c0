"""Hold a tool's result to the output cap."""

import json
from typing import Any

Json = dict[str, Any]

_EMPTY_TEXT = {"type": "text", "text": ""}


def capped(result: Json, limit: int) -> Json:
    """Text counts by its UTF-8 bytes, and all else by its JSON. The marker counts too."""
    room = limit + _size(_EMPTY_TEXT)
    structured = _size(result["structuredContent"]) if "structuredContent" in result else 0
    total = sum(map(_cost, result["content"])) + structured
    if total <= room:
        return result
    marker = {"type": "text", "text": f"\n[output truncated: it passed the cap of {limit} bytes]"}
    room -= _cost(marker)
    kept = []
    for block in result["content"]:
        if _cost(block) <= room:
            kept.append(block)
            room -= _cost(block)
        elif block["type"] == "text":
            if start := cut_to_bytes(block["text"], room - _size(_EMPTY_TEXT)):
                kept.append({"type": "text", "text": start})
            break
    return {"content": [*kept, marker], "isError": result["isError"], "truncated": True}


def cut_to_bytes(text: str, size: int) -> str:
    """As many whole characters as fit in `size` bytes."""
    size = max(size, 0)
    return text[:size].encode()[:size].decode(errors="ignore")


def _cost(block: Json) -> int:
    if block["type"] != "text":
        return _size(block)
    return len(block["text"].encode()) + _size({**block, "text": ""})


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())
