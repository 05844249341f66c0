"""The session's transcript file, with those kinds of Copilot CLI's records that hold the conversation."""

import uuid
from typing import Any

from hookproof.hosts.command_hooks.transcript import LineTranscript, now
from hookproof.hosts.copilot import VERSION
from hookproof.hosts.copilot.facts import FACTS


class CopilotTranscript(LineTranscript):
    def begin(self) -> None:
        self._record(
            "session.start", sessionId=self._session, copilotVersion=VERSION, context={"cwd": str(self._cwd)}
        )

    def prompt(self, text: str) -> None:
        self._record("user.message", content=text)

    def tool_use(self, call: str, tool: str, tool_input: Any) -> None:
        name = FACTS.events["preToolUse"].tool_spelling.get(tool, tool)
        request = {"toolCallId": call, "name": name, "arguments": tool_input, "type": "function"}
        self._record("assistant.message", content="", toolRequests=[request])
        self._record("tool.execution_start", toolCallId=call, toolName=name, arguments=tool_input)

    def tool_result(self, call: str, text: str, *, is_error: bool) -> None:
        ending = {"error": {"message": text}} if is_error else {"result": {"content": text}}
        self._record("tool.execution_complete", toolCallId=call, success=not is_error, **ending)

    def reply(self, text: str) -> None:
        self._record("assistant.message", content=text, toolRequests=[])

    def _record(self, kind: str, **data: Any) -> None:
        self._append({"type": kind, "data": data, "id": str(uuid.uuid4()), "timestamp": now()})
