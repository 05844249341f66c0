"""A host that is driven by JSON-RPC on its standard streams."""

import json
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, BinaryIO, ClassVar

from hookproof.hosts.command_hooks.real.driver import HostDriver
from hookproof.hosts.command_hooks.real.process import HostProcess, Message

_NUMBERS = count(1)


class _WithHeaders(HostProcess):
    def pieces(self, output: BinaryIO) -> Iterable[bytes]:
        length = 0
        while line := output.readline():
            if line.lower().startswith(b"content-length:"):
                length = int(line.partition(b":")[2])
            elif not line.strip():
                yield output.read(length)

    def write(self, data: bytes) -> None:
        super().write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))


class RpcDriver(HostDriver):
    has_headers: ClassVar[bool] = False  # before each message, or else it is one line
    launch: HostProcess | None

    @abstractmethod
    def hear(self, message: Message) -> None:
        """A notification, or a request of the host's."""

    def start(self, argv: Sequence[str]) -> None:
        self._replies: dict[int, Message] = {}
        kind = _WithHeaders if self.has_headers else HostProcess
        self.launch = kind(self.box, self.loop, argv, self.env, self.setting.places.project, self._take)

    def tell(self, **message: Any) -> None:
        assert self.launch
        self.launch.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def request(self, method: str, **params: Any) -> int:
        self.tell(id=(number := next(_NUMBERS)), method=method, params=params)
        return number

    def call(self, method: str, *, may_fail: bool = False, **params: Any) -> Any:
        number = self.request(method, **params)
        self.wait(lambda: number in self._replies)
        reply = self._replies.pop(number)
        if "error" in reply and not may_fail:
            raise self.trouble(f"refused {method}", str(reply["error"].get("message")))
        return reply.get("result")

    def _take(self, data: bytes) -> None:
        if data.startswith(b"{"):
            if "method" in (message := json.loads(data)):
                self.hear(message)
            else:
                self._replies[message["id"]] = message
