"""The session's transcript file, in the host's JSON Lines format."""

import uuid
from pathlib import Path
from typing import Any

from hookproof.hosts.claude_code import VERSION
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.command_hooks.transcript import LineTranscript, now


class Transcript(LineTranscript):
    """The file does not exist until the first prompt has been accepted."""

    def __init__(self, world: Path, path: Path, session: str, cwd: Path, *, sidechain: bool = False) -> None:
        super().__init__(world, path, session, cwd)
        self._sidechain = sidechain
        self.cached_tokens = 0
        self._parent: str | None = None

    def prompt(self, text: str) -> None:
        # Lines without a `message` are common, and a hook that reads the file must get past them.
        self._append({"type": "queue-operation", "operation": "dequeue", "sessionId": self._session})
        self._message("user", {"content": text})

    def tool_use(self, call: str, tool: str, tool_input: Any) -> None:
        self._assistant({"type": "tool_use", "id": call, "name": tool, "input": tool_input}, "tool_use")

    def tool_result(self, call: str, text: str, *, is_error: bool) -> None:
        block = {"tool_use_id": call, "type": "tool_result", "content": text, "is_error": is_error}
        self._message("user", {"content": [block]})

    def reply(self, text: str) -> None:
        self._assistant({"type": "text", "text": text}, "end_turn")

    def _assistant(self, block: dict[str, Any], stop_reason: str) -> None:
        usage = {
            "input_tokens": 100,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": self.cached_tokens,
        }
        message = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "model": FACTS.recording("Stop")["model"],
            "content": [block],
            "stop_reason": stop_reason,
            "usage": {**usage, "output_tokens": 10},
        }
        self._message("assistant", message)

    def _message(self, role: str, message: dict[str, Any]) -> None:
        line = {
            "parentUuid": self._parent,
            "isSidechain": self._sidechain,
            "type": role,
            "message": {"role": role, **message},
            "uuid": (own := str(uuid.uuid4())),
            "timestamp": now(),
            "userType": "external",
            "cwd": str(self._cwd),
            "sessionId": self._session,
            "version": VERSION,
            "gitBranch": "HEAD",
        }
        self._parent = own
        self._append(line)
