"""One launch of the host, in its headless mode: JSON messages in and out, one a line."""

import json
import socket
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hookproof.hosts.claude_code.real.loop import Loop
from hookproof.model.sandbox import Sandbox

Message = dict[str, Any]
HEADLESS = (
    *("--print", "--verbose", "--include-hook-events"),
    *("--input-format", "stream-json", "--output-format", "stream-json"),
)


class HostProcess:
    def __init__(
        self,
        box: Sandbox,
        loop: Loop,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        hear: Callable[[Message], object],
    ) -> None:
        self.stderr = ""
        self.unanswered: set[str] = set()
        self._loop, self._hear, self._open_outputs = loop, hear, 3
        pairs = [socket.socketpair() for _ in range(4)]
        self._sockets = [ours for ours, _ in pairs]
        try:
            box.spawn(argv, env, cwd, [theirs.fileno() for _, theirs in pairs])
        finally:
            for _, theirs in pairs:
                theirs.close()
        takers = (self._take_message, self._take_stderr, lambda _: None)
        for stream, take in zip(self._sockets[1:], takers, strict=True):
            loop.read(partial(self._read, stream, take))

    @property
    def has_ended(self) -> bool:
        return not self._open_outputs

    def send(self, message: Message) -> None:
        with suppress(OSError):  # it has ended, which the loop will learn
            self._sockets[0].sendall(json.dumps(message).encode() + b"\n")

    def request(self, subtype: str, **details: Any) -> None:
        self.unanswered.add(number := str(uuid.uuid4()))
        self.send(
            {"type": "control_request", "request_id": number, "request": {"subtype": subtype, **details}}
        )

    def respond(self, request: Message, response: Message) -> None:
        answer = {"subtype": "success", "request_id": request["request_id"], "response": response}
        self.send({"type": "control_response", "response": answer})

    def end_input(self) -> None:
        with suppress(OSError):
            self._sockets[0].shutdown(socket.SHUT_WR)

    def close(self) -> None:
        for stream in self._sockets:
            with suppress(OSError):
                stream.shutdown(socket.SHUT_RDWR)
            stream.close()

    def _read(self, stream: socket.socket, take: Callable[[bytes], None]) -> None:
        try:
            with stream.makefile("rb") as lines:
                for line in lines:
                    self._loop.post(partial(take, line))
        finally:
            self._loop.post(self._output_closed)

    def _output_closed(self) -> None:
        self._open_outputs -= 1

    def _take_message(self, line: bytes) -> None:
        if line.startswith(b"{"):
            message = json.loads(line)
            if message["type"] == "control_response":
                self.unanswered.discard(message["response"]["request_id"])
            self._hear(message)

    def _take_stderr(self, line: bytes) -> None:
        self.stderr += line.decode(errors="replace")
