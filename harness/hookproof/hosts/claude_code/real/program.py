"""One launch of the host, in its headless mode: JSON messages in and out, one a line."""

import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hookproof.hosts.command_hooks.real.loop import Loop
from hookproof.hosts.command_hooks.real.process import HostProcess, Message
from hookproof.model.sandbox import Sandbox

HEADLESS = (
    *("--print", "--verbose", "--include-hook-events"),
    *("--input-format", "stream-json", "--output-format", "stream-json"),
)


class HeadlessProcess(HostProcess):
    def __init__(
        self,
        box: Sandbox,
        loop: Loop,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        hear: Callable[[Message], object],
    ) -> None:
        self.unanswered: set[str] = set()
        self._hear = hear
        super().__init__(box, loop, argv, env, cwd, self._take_message)

    def send(self, message: Message) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def request(self, subtype: str, **details: Any) -> None:
        self.unanswered.add(number := str(uuid.uuid4()))
        self.send(
            {"type": "control_request", "request_id": number, "request": {"subtype": subtype, **details}}
        )

    def respond(self, request: Message, response: Message) -> None:
        answer = {"subtype": "success", "request_id": request["request_id"], "response": response}
        self.send({"type": "control_response", "response": answer})

    def _take_message(self, line: bytes) -> None:
        if line.startswith(b"{"):
            message = json.loads(line)
            if message["type"] == "control_response":
                self.unanswered.discard(message["response"]["request_id"])
            self._hear(message)
