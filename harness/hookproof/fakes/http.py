"""A fake HTTP service. It records what was sent and where it was aimed, and misbehaves on request."""

import select
import socket
import struct
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import urlsplit

from hookproof.fakes.lateness import Lateness
from hookproof.model.activity import Request
from hookproof.model.errors import UsageError
from hookproof.model.fake import Fake

if TYPE_CHECKING:
    from hookproof.fakes.tls import Authority

LARGEST_BODY = 16 * 1024 * 1024
_LONGEST_LINE = 65536
_SCHEME_HEADER = "x-hookproof-scheme"  # from a `fetch` that was steered here without TLS


def is_local(host: str) -> bool:
    return host in ("localhost", "::1", "0.0.0.0", "") or (host.startswith("127.") and host[-1].isdigit())


@dataclass(frozen=True)
class Reply:
    status: int = 200
    body: bytes = b"{}"
    content_type: str = "application/json"
    stall: bool = False  # accept the request and never answer
    raw: bool = False  # send `body` alone, with no HTTP around it
    headers: Mapping[str, str] = field(default_factory=dict)


Responder = Fake[Request, Reply]

REFUSE = "refuse"
_NAMED = {
    "ok": Reply(),
    "stall": Reply(stall=True),
    "garbage": Reply(body=b'<html>\n<p class="x">Not what was \\ asked for</p>\n', content_type="text/html"),
    "noise": Reply(body=b"\x00\xffnot HTTP\r\n\r\n", raw=True),
}
BEHAVIOURS = (REFUSE, *_NAMED)


@dataclass(frozen=True)
class Behaviour:
    """`name` is refuse, ok, stall, garbage, noise or a status code. The first `after` requests get `ok`."""

    name: str = REFUSE
    after: int = 0
    body: str | None = None

    def __post_init__(self) -> None:
        is_status = self.name.isascii() and self.name.isdigit() and 200 <= int(self.name) <= 599
        if not is_status and self.name not in BEHAVIOURS:
            raise UsageError(
                f"a service must be {REFUSE}, {', '.join(_NAMED)} or a status, not {self.name!r}"
            )

    def reply(self, earlier_requests: int) -> Reply:
        if earlier_requests < self.after:
            return Reply()
        reply = _NAMED.get(self.name) or Reply(int(self.name), b'{"error":"scripted"}')
        return reply if self.body is None else Reply(reply.status, self.body.encode())


class FakeService:
    """Answers for loopback. As the proxy for every other host, it records the request and hangs up.

    With an `authority` it answers for those too, and speaks TLS.
    """

    def __init__(self, responder: Responder, authority: "Authority | None" = None) -> None:
        self.responder, self._authority = responder, authority
        self.requests: list[Request] = []
        self._stalled: dict[socket.socket, float] = {}
        self._sockets: set[socket.socket] = set()
        self._listeners: set[socket.socket] = set()
        self._accepting = threading.Lock()
        self._is_closed = False
        self.lateness = Lateness()

    def listen(self, bound: socket.socket) -> int:
        bound.listen(64)
        self._listeners.add(bound)
        threading.Thread(target=self._accept, args=(bound.dup(),), daemon=True).start()
        return int(bound.getsockname()[1])

    def answer(self, request: Request) -> Reply | None:
        """None stands for a connection that fails."""
        self.requests.append(request)
        is_ours = self._authority or is_local(request.host)
        return self.responder(request) if is_ours and request.method != "CONNECT" else None

    def stalled_for(self) -> float:
        """How long the newest client that still waits has waited."""
        waiting = list(self._stalled.values())
        return time.monotonic() - max(waiting) if waiting else 0

    def is_behind(self) -> bool:
        """Whether a client has yet to be heard out."""
        with self._accepting:
            return _has_caller(self._listeners, 0) or len(self._sockets) > len(self._stalled)

    def close(self) -> None:
        """A thread closes its own socket, or it might go on with a number that is now another file's."""
        with self._accepting:
            self._is_closed = True
            for open_socket in (*self._listeners, *self._sockets):
                with suppress(OSError):
                    open_socket.shutdown(socket.SHUT_RDWR)
            for listener in self._listeners:
                listener.close()

    def _accept(self, listener: socket.socket) -> None:
        with suppress(OSError), listener:
            while not self._is_closed:
                has_caller = _has_caller([listener], 1000)  # only on Linux does the shutdown wake it
                with self._accepting:
                    if has_caller and not self._is_closed:
                        self._sockets.add(client := listener.accept()[0])
                        threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError, ValueError), client:
            # A TLS greeting has no line end to wait for.
            if client.recv(1, socket.MSG_PEEK).isalpha():
                self._converse(client)
            elif self._authority:
                self._converse_securely(client, self._authority, "127.0.0.1")
            else:
                _reset(client)
        self._sockets.discard(client)

    def _converse_securely(self, client: socket.socket, authority: "Authority", host: str) -> None:
        with authority.accept(client, host) as secured:
            self._converse(secured, secure=True)

    def _converse(self, client: socket.socket, *, secure: bool = False) -> None:
        begun_at = time.monotonic()
        with client.makefile("rb") as stream:
            request = _read_request(client, stream, secure)
        if request.method == "CONNECT" and self._authority and not secure:
            client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            if client.recv(1, socket.MSG_PEEK).isalpha():
                self._converse(client)
            else:
                self._converse_securely(client, self._authority, request.host)
        elif (reply := self.answer(request)) is None:
            _reset(client)
        elif reply.stall:
            self._stall(client)
        else:
            with self.lateness.answering(client, begun_at):
                client.sendall(on_the_wire(reply))

    def _stall(self, client: socket.socket) -> None:
        self._stalled[client] = time.monotonic()
        try:
            while client.recv(65536):
                pass
        finally:
            del self._stalled[client]


def _reset(client: socket.socket) -> None:
    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def _has_caller(listeners: Iterable[socket.socket], milliseconds: int) -> bool:
    poll = select.poll()
    for listener in listeners:
        poll.register(listener, select.POLLIN)
    return bool(poll.poll(milliseconds))


def on_the_wire(reply: Reply) -> bytes:
    return reply.body if reply.raw else _head(reply) + reply.body


def _head(reply: Reply) -> bytes:
    more = "".join(f"{name}: {value}\r\n" for name, value in reply.headers.items())
    return (
        f"HTTP/1.1 {reply.status} Scripted\r\nContent-Type: {reply.content_type}\r\n{more}"
        f"Content-Length: {len(reply.body)}\r\nConnection: close\r\n\r\n"
    ).encode()


def _read_request(client: socket.socket, stream: BinaryIO, secure: bool) -> Request:
    from http.client import HTTPException, parse_headers

    method, _, rest = stream.readline(_LONGEST_LINE).decode("latin-1").partition(" ")
    target = rest.rpartition(" ")[0]
    try:
        headers = {name.lower(): value for name, value in parse_headers(stream).items()}
    except HTTPException as error:
        raise ValueError(error) from None
    if headers.get("expect", "").lower() == "100-continue":
        client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    if method == "CONNECT":
        aim = urlsplit(f"//{target}")
    elif target.startswith("/"):
        aim = urlsplit(f"//{headers.get('host', '')}")
    else:
        aim = urlsplit(target)
        target = aim.path + (f"?{aim.query}" if aim.query else "")
    port = aim.port or (443 if secure else 80)
    secure = secure or headers.pop(_SCHEME_HEADER, "") == "https:"
    return Request(method, aim.hostname or "", port, target, headers, _read_body(stream, headers), secure)


def _read_body(stream: BinaryIO, headers: Mapping[str, str]) -> bytes:
    if headers.get("transfer-encoding", "").lower() != "chunked":
        return stream.read(min(max(int(headers.get("content-length", 0)), 0), LARGEST_BODY))
    body = b""
    while len(body) < LARGEST_BODY:
        size = int(stream.readline(_LONGEST_LINE).partition(b";")[0], 16)
        body += stream.read(min(max(size, 0), LARGEST_BODY))
        stream.readline(_LONGEST_LINE)
        if size <= 0:
            break
    return body
