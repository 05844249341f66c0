"""A server at a URL: Streamable HTTP, or legacy SSE. No proxy is used, and no other origin is contacted."""

import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from queue import Empty, SimpleQueue
from urllib.parse import quote, urljoin, urlsplit

from hookproof.hosts.mcp.record import ExchangeEnding, HttpReply
from hookproof.hosts.mcp.server import Transport
from hookproof.hosts.mcp.transport import Ended, InputMeter, Line, Splitter
from hookproof.model.errors import Blocked
from hookproof.sandbox.box import ended_early
from hookproof.sandbox.clock import TICK, stretched

EVENT_STREAM = "text/event-stream"
_POST_HEADERS = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
_MOST_REDIRECTS = 3


class _Transfer:
    """One HTTP request. A thread reads the response, so that the client can give up on it at any time."""

    def __init__(
        self, web: "Web", method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> None:
        self.reply, self.endpoint = HttpReply(), ""
        self.inbox: SimpleQueue[bytes | Ended] = SimpleQueue()
        self.is_done = threading.Event()
        self._web = web
        self._socket: socket.socket | None = None
        threading.Thread(target=self._run, args=(method, url, headers, body), daemon=True).start()

    def abandon(self) -> None:
        with suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def _run(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> None:
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                if not (url := self._fetch(method, url, headers, body)):
                    break
            self.inbox.put(Ended(ExchangeEnding.EMPTY))
        except Ended as runaway:
            self.inbox.put(runaway)
        except (OSError, HTTPException, ValueError) as error:
            self.inbox.put(Ended(ExchangeEnding.CLOSED, f"broke the connection ({error})"))
        self.is_done.set()

    def _fetch(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> str:
        """Gives the URL that it is redirected to, if any."""
        aim, connection = urlsplit(url), self._web.connection()
        try:
            self._socket = connection.sock
            target = (aim.path or "/") + (f"?{aim.query}" if aim.query else "")
            sent = {**headers, **({"Authorization": f"Bearer {self._web.token}"} if self._web.token else {})}
            connection.request(method, quote(target, safe="%/:?=&@+,;$!*'()[]"), body, sent)
            with connection.getresponse() as response:
                moved = (
                    self._web.resolve(response.getheader("Location", ""))
                    if response.status in (307, 308)
                    else ""
                )
                if not moved:
                    self._read(response)
                return moved
        finally:
            connection.close()

    def _read(self, response: HTTPResponse) -> None:
        self.reply.content_type = response.getheader("Content-Type", "").partition(";")[0].strip().lower()
        if session := response.getheader("Mcp-Session-Id"):
            self._web.session = self._web.session or session
        self.reply.status = response.status
        if self.reply.content_type == EVENT_STREAM:
            for name, data in events_in(iter(lambda: response.read1(65536), b""), self._web.meter):
                if name == b"endpoint":
                    self.endpoint = data.decode(errors="replace")
                elif name == b"message":
                    self.reply.body = self.reply.body or data[:200].decode(errors="replace")
                    self.inbox.put(data)
            return
        body = bytearray()
        while chunk := response.read1(65536):
            self._web.meter.count(chunk, len(body))
            body += chunk
        self.reply.body = body[:200].decode(errors="replace")
        self.inbox.put(bytes(body))


def events_in(chunks: Iterable[bytes], meter: InputMeter) -> Iterator[tuple[bytes, bytes]]:
    """The name and data of each event in a stream."""
    splitter, name, data = Splitter(meter), b"", list[bytes]()
    for chunk in chunks:
        for line in splitter.lines(chunk):
            field, _, value = line.partition(b":")
            if not line:
                yield name or b"message", b"\n".join(data)
                name, data = b"", []
            elif field == b"event":
                name = value.strip()
            elif field == b"data":
                data.append(value.removeprefix(b" "))


class Web(Line):
    prompt = 10.0  # nothing shows whether it is busy

    def __init__(
        self, url: str, transport: Transport | None, is_cancelled: Callable[[], bool], token: str = ""
    ) -> None:
        super().__init__("http")
        self.session, self.token = "", token
        self._url, self._is_cancelled = url, is_cancelled
        self._may_be_sse = transport is None
        self._transfers: list[_Transfer] = []
        self._source: _Transfer | None = None  # where answers come from
        try:
            self.connection().close()
        except (OSError, HTTPException, ValueError) as error:
            raise Blocked(
                f"Cannot connect to {url}: {error}.", "start the server, or correct the URL"
            ) from None
        if transport == "sse":
            self._try_sse()

    def connection(self) -> HTTPConnection:
        aim = urlsplit(self._url)
        kind = HTTPSConnection if aim.scheme == "https" else HTTPConnection
        connection = kind(aim.hostname or "", aim.port or kind.default_port, timeout=stretched(self.prompt))
        connection.connect()
        connection.sock.settimeout(None)
        return connection

    def resolve(self, reference: str) -> str:
        """A URL that the server names, or nothing if it has another origin."""
        with suppress(ValueError):
            url = urljoin(self._url, reference)
            return url if reference and urlsplit(url)[:2] == urlsplit(self._url)[:2] else ""
        return ""

    def send(self, data: bytes, headers: Mapping[str, str], *, is_request: bool) -> HttpReply:
        session = {"Mcp-Session-Id": self.session} if self.session else {}
        post = self._start("POST", {**_POST_HEADERS, **session, **headers}, data)
        if self._may_be_sse:
            self._may_be_sse = False
            self._await(lambda: bool(post.reply.status) or post.is_done.is_set())
            if (
                post.reply.status in (400, 404, 405)
                and '"jsonrpc"' not in post.reply.body
                and self._try_sse()
            ):
                return self.send(data, headers, is_request=is_request)
        if is_request and self.record.transport == "http":
            if self._source:
                self._source.abandon()
            self._source = post
        else:
            self._await(post.is_done.is_set)
        return post.reply

    def receive(self) -> bytes | None:
        assert self._source
        if self._is_cancelled():
            raise ended_early("cancelled")
        is_sse = self.record.transport == "sse"
        try:
            item = self._source.inbox.get(timeout=TICK)
        except Empty:
            if is_sse and self._transfers[-1].reply.status >= 400:
                raise Ended(ExchangeEnding.EMPTY) from None
            return None
        if isinstance(item, bytes):
            return item
        self._source.inbox.put(item)
        raise (
            Ended(ExchangeEnding.CLOSED, "ended its event stream")
            if is_sse and item.ending == ExchangeEnding.EMPTY
            else item
        )

    def close(self) -> None:
        if self.session:
            headers = {"Mcp-Session-Id": self.session, "MCP-Protocol-Version": self.record.version or ""}
            self._start("DELETE", headers, None).is_done.wait(1)
        for transfer in self._transfers:
            transfer.abandon()

    def _try_sse(self) -> bool:
        stream = self._start("GET", {"Accept": EVENT_STREAM}, None)
        self._await(lambda: bool(stream.endpoint) or stream.is_done.is_set())
        if endpoint := self.resolve(stream.endpoint):
            self._url, self._source, self.record.transport = endpoint, stream, "sse"
        return bool(endpoint)

    def _start(self, method: str, headers: Mapping[str, str], body: bytes | None) -> _Transfer:
        self._transfers.append(_Transfer(self, method, self._url, headers, body))
        return self._transfers[-1]

    def _await(self, condition: Callable[[], bool]) -> None:
        patience = self.patience(self.prompt)
        while not condition() and patience.lasts() and not self._is_cancelled():
            self._transfers[-1].is_done.wait(0.005)
