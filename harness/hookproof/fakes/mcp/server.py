"""What the fake answers, whatever the transport."""

import json
import os
import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

from .fixture import LISTED, Json

STATELESS = "2026-07-28"
HANDSHAKES = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
META = "io.modelcontextprotocol/"
_CACHING = {"ttlMs": 0, "cacheScope": "private"}
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}

Write = Callable[[bytes], object]


class RpcError(Exception):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str, **data: Any) -> None:
        self.error = {"code": code, "message": message, **data}


def envelope(id: object, **body: Any) -> Json:
    return {"jsonrpc": "2.0", "id": id, **body}


def member(table: object, key: str) -> Json:
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, dict) else {}


def claimed_version(message: object) -> object:
    """The revision in a stateless request, and None in any other."""
    return member(member(message, "params"), "_meta").get(f"{META}protocolVersion")


def commit_faults(faults: Json, write: Write) -> None:
    time.sleep(faults.get("delay", 0))
    if "noise" in faults:
        write(faults["noise"].encode(errors="replace") + b"\n")
    for chunk in _chunks(faults.get("stderr_flood", 0)):
        os.write(2, chunk)
    for chunk in _chunks(faults.get("flood", 0)):
        write(chunk)
    if "crash" in faults:
        os._exit(faults["crash"])


def _chunks(size: int) -> Iterator[bytes]:
    return (b"x" * min(65536, size - sent) for sent in range(0, size, 65536))


class FakeServer:
    def __init__(self, fixture: Json, record: str | None) -> None:
        self.fixture = fixture
        self.era = fixture.get("era", "both")
        self._tools: list[Json] = fixture.get("tools", [])
        self._turns = {tool["name"]: count() for tool in self._tools}
        self._record = os.open(record, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666) if record else None
        self._info = {"name": fixture.get("name", "fake"), "version": fixture.get("version", "1.0.0")}

    def note(self, event: str, **details: Any) -> None:
        if self._record is not None:
            os.write(
                self._record, json.dumps({"event": event, "pid": os.getpid(), **details}).encode() + b"\n"
            )

    def receive(self, data: bytes) -> Any:
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):
            self.note("malformed", text=data.decode(errors="replace"))
            raise RpcError(-32700, "Parse error") from None
        self.note("message", message=message)
        if not isinstance(message, dict) or not isinstance(message.get("method", ""), str):
            raise RpcError(-32600, "Invalid request")
        return message

    def answer(self, message: Json) -> tuple[Json | None, Json]:
        """The response, if the message is a request, and the faults that come before it."""
        if "id" not in message or "method" not in message:
            return None, {}
        method, params, reply = message["method"], member(message, "params"), {}
        try:
            stateless = self._is_stateless(message)
            if method == "tools/call":
                reply = self._reply_to(params.get("name"), member(params, "arguments"))
                result = _tool_result(reply, member(params, "arguments"))
            else:
                result = self._result(method, params, stateless)
        except RpcError as refusal:
            return envelope(message["id"], error=refusal.error), reply
        if stateless:
            result |= {"resultType": "complete", "_meta": {f"{META}serverInfo": self._info}}
        return envelope(message["id"], result=result), reply

    def _is_stateless(self, message: Json) -> bool:
        version = claimed_version(message)
        if self.era == "handshake" or (version is None and self.era == "both"):
            return False
        if version != STATELESS:
            asked = version or member(message, "params").get("protocolVersion", "")
            data = {"supported": [STATELESS], "requested": asked}
            raise RpcError(-32022, "Unsupported protocol version", data=data)
        return True

    def _result(self, method: str, params: Json, stateless: bool) -> Json:
        offer: Json = {"capabilities": {"tools": {}}}
        offer |= {key: self.fixture[key] for key in ("instructions",) if key in self.fixture}
        if method == "tools/list":
            return self._page(params.get("cursor", "0")) | (_CACHING if stateless else {})
        if method == "server/discover" and stateless:
            return {"supportedVersions": [STATELESS], **offer, **_CACHING}
        if method == "initialize" and not stateless:
            asked = params.get("protocolVersion")
            version = asked if asked in HANDSHAKES else HANDSHAKES[-1]
            return {"protocolVersion": version, "serverInfo": self._info, **offer}
        if method == "ping" and not stateless:
            return {}
        raise RpcError(-32601, f"Method not found: {method}")

    def _page(self, cursor: object) -> Json:
        if cursor not in (None, *map(str, range(len(self._tools) + 1))):
            raise RpcError(-32602, "Invalid cursor")
        start = int(str(cursor or 0))
        end = start + self.fixture.get("page_size", len(self._tools))
        listed = [
            {"inputSchema": {"type": "object"}, **{key: tool[key] for key in LISTED if key in tool}}
            for tool in self._tools[start:end]
        ]
        return {"tools": listed, **({"nextCursor": str(end)} if end < len(self._tools) else {})}

    def _reply_to(self, name: object, arguments: Json) -> Json:
        tool = next((tool for tool in self._tools if tool["name"] == name), None)
        if tool is None:
            raise RpcError(-32602, f"Unknown tool: {name}")
        if complaint := _complaint(member(tool, "inputSchema"), arguments):
            return {"text": complaint, "isError": True}
        replies: list[Json] = tool.get("replies") or [tool.get("reply", {})]
        return replies[min(next(self._turns[name]), len(replies) - 1)]


def _complaint(schema: Json, arguments: Json) -> str | None:
    """Only `required` and the types of top-level properties are enforced."""
    required = schema.get("required")
    for name in required if isinstance(required, list) else ():
        if str(name) not in arguments:
            return f"`{name}` is required"
    for name, value in arguments.items():
        wanted = str(member(member(schema, "properties"), name).get("type"))
        if type(value) not in _TYPES.get(wanted, (type(value),)):
            return f"`{name}` must be of type {wanted}"
    return None


def _tool_result(reply: Json, arguments: Json) -> Json:
    if "error" in reply:
        raise RpcError(**reply["error"])
    text = reply.get("text", json.dumps(reply.get("structuredContent", arguments))) * reply.get("repeat", 1)
    given: Json = {key: reply[key] for key in ("content", "structuredContent", "isError") if key in reply}
    return {"content": [{"type": "text", "text": text}], **given}
