"""The session's transcript file, with those kinds of Codex's records that hold the conversation."""

import json
from typing import Any

from hookproof.hosts.codex import VERSION
from hookproof.hosts.command_hooks.transcript import LineTranscript, now


class CodexTranscript(LineTranscript):
    def begin(self) -> None:
        self._record(
            "session_meta",
            id=self._session,
            session_id=self._session,
            cwd=str(self._cwd),
            cli_version=VERSION,
        )

    def prompt(self, text: str) -> None:
        self._record(
            "response_item", type="message", role="user", content=[{"type": "input_text", "text": text}]
        )
        self._item("UserMessage", {"type": "text", "text": text})

    def tool_use(self, call: str, tool: str, tool_input: Any) -> None:
        name, given = (
            ("exec_command", {"cmd": tool_input.get("command")}) if tool == "Bash" else (tool, tool_input)
        )
        self._record(
            "response_item", type="function_call", name=name, arguments=json.dumps(given), call_id=call
        )

    def tool_result(self, call: str, text: str, *, is_error: bool) -> None:
        self._record("response_item", type="function_call_output", call_id=call, output=text)

    def reply(self, text: str) -> None:
        self._item("AgentMessage", {"type": "Text", "text": text})
        self._record(
            "response_item", type="message", role="assistant", content=[{"type": "output_text", "text": text}]
        )

    def _item(self, kind: str, content: dict[str, str]) -> None:
        self._record("event_msg", type="item_completed", item={"type": kind, "content": [content]})

    def _record(self, kind: str, **payload: Any) -> None:
        self._append({"timestamp": now(), "type": kind, "payload": payload})
