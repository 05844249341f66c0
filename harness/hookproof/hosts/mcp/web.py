"""A server at a URL: Streamable HTTP, or legacy SSE. No proxy is used, and no other origin is contacted."""

import socket
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from queue import Empty, SimpleQueue
from urllib.parse import quote, urljoin, urlsplit

from hookproof.hosts.mcp.event_stream import EVENT_STREAM, Position, events_in
from hookproof.hosts.mcp.record import ExchangeEnding, HttpReply
from hookproof.hosts.mcp.server import Transport
from hookproof.hosts.mcp.transport import Ended, Line
from hookproof.model.errors import Blocked
from hookproof.sandbox.box import ended_early
from hookproof.sandbox.clock import TICK, stretched

_POST_HEADERS = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
_MOST_REDIRECTS = 3
_TRIES_TO_RESUME = 2  # that fail in a row, as in the official clients


class _Transfer:
    """One HTTP request. A thread reads the response, so that the client can give up on it at any time."""

    def __init__(
        self,
        web: "Web",
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        resumes: Position | None = None,
    ) -> None:
        self.reply, self.endpoint, self.headers = HttpReply(), "", headers
        self.position, self.is_resumption = resumes or Position(), resumes is not None
        self.inbox: SimpleQueue[bytes | Ended] = SimpleQueue()
        self.is_done, self._is_abandoned = threading.Event(), threading.Event()
        self._web = web
        self._socket: socket.socket | None = None
        threading.Thread(target=self._run, args=(method, url, headers, body), daemon=True).start()

    @property
    def is_stream(self) -> bool:
        return self.reply.status == 200 and self.reply.content_type == EVENT_STREAM

    def abandon(self) -> None:
        self._is_abandoned.set()
        with suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    def _run(self, method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> None:
        if self.is_resumption:
            self._is_abandoned.wait(max(self.position.retry, TICK))
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                if self._is_abandoned.is_set() or not (url := self._fetch(method, url, headers, body)):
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
        if self.is_resumption and not self.is_stream:
            return  # the body is about the GET, and is no answer to the request
        if self.reply.content_type == EVENT_STREAM:
            chunks = iter(lambda: response.read1(65536), b"")
            for name, data in events_in(chunks, self._web.meter, self.position):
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
        self._failed_resumptions = 0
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
        post = self._start("POST", {**_POST_HEADERS, **self._session_header, **headers}, data)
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
        if not is_sse and item.ending != ExchangeEnding.RUNAWAY and self._resume(self._source):
            return None
        self._source.inbox.put(item)
        raise (
            Ended(ExchangeEnding.CLOSED, "ended its event stream")
            if is_sse and item.ending == ExchangeEnding.EMPTY
            else item
        )

    def is_busy(self) -> bool:
        """The pause before a stream is resumed is the client's, and no delay of the server's."""
        return bool(self._source and self._source.is_resumption and not self._source.reply.status)

    def close(self) -> None:
        if self.session:
            headers = {**self._session_header, "MCP-Protocol-Version": self.record.version or ""}
            self._start("DELETE", headers, None).is_done.wait(1)
        for transfer in self._transfers:
            transfer.abandon()

    def _resume(self, ended: _Transfer) -> bool:
        """A server may close a stream whose events have ids, and send the answer on a later GET."""
        has_failed = ended.is_resumption and not ended.is_stream
        self._failed_resumptions = self._failed_resumptions + 1 if has_failed else 0
        if not ended.position.id or self._failed_resumptions >= _TRIES_TO_RESUME:
            return False
        headers = {name: value for name, value in ended.headers.items() if name == "MCP-Protocol-Version"}
        headers |= {"Accept": EVENT_STREAM, "Last-Event-ID": ended.position.id, **self._session_header}
        self._source = _Transfer(self, "GET", self._url, headers, None, ended.position)
        self._transfers.append(self._source)
        return True

    @property
    def _session_header(self) -> dict[str, str]:
        return {"Mcp-Session-Id": self.session} if self.session else {}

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
