"""The session's transcript file, with Gemini CLI's messages and the `$set` records between them."""

import uuid
from typing import Any

from hookproof.hosts.command_hooks.transcript import LineTranscript, now


class GeminiTranscript(LineTranscript):
    _tool = ""

    def begin(self) -> None:
        self._append({"sessionId": self._session, "startTime": now(), "lastUpdated": now(), "kind": "main"})

    def prompt(self, text: str) -> None:
        self._message("user", [{"text": text}])

    def tool_use(self, call: str, tool: str, tool_input: Any) -> None:
        self._tool = tool
        self._message(
            "gemini", "", toolCalls=[{"id": call, "name": tool, "args": tool_input, "status": "success"}]
        )

    def tool_result(self, call: str, text: str, *, is_error: bool) -> None:
        response = {"error" if is_error else "output": text}
        self._message("user", [{"functionResponse": {"id": call, "name": self._tool, "response": response}}])

    def reply(self, text: str) -> None:
        self._message(
            "gemini", text, thoughts=[], tokens={"input": 100, "output": 10, "cached": 0, "total": 110}
        )

    def _message(self, kind: str, content: Any, **more: Any) -> None:
        self._append({"id": str(uuid.uuid4()), "timestamp": now(), "type": kind, "content": content, **more})
        self._append({"$set": {"lastUpdated": now()}})
