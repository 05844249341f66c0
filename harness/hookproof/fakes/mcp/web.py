"""The fake over HTTP, on loopback: Streamable HTTP at /mcp, and legacy SSE at /sse."""

import json
import os
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

from .fixture import Json
from .server import FakeServer, RpcError, claimed_version, commit_faults, envelope

_STREAM = "text/event-stream"
_STATELESS_STATUS = {-32601: 404, -32020: 400, -32022: 400}


class _Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, fake: FakeServer, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.fake = fake
        self.sessions: set[str] = set()
        self.streams: dict[str, SimpleQueue[tuple[Json, Json]]] = {}


class _Handler(BaseHTTPRequestHandler):
    server: _Site

    def log_message(self, format: str, *_: Any) -> None:
        pass

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        if self._is_foreign():
            return
        if self.path != "/sse":
            self._head(405 if self.path == "/mcp" else 404)
            return
        endpoint = f"/messages?session={os.urandom(8).hex()}"
        waiting = self.server.streams[endpoint] = SimpleQueue()
        self._head(200, _STREAM)
        self.wfile.write(f"event: endpoint\ndata: {endpoint}\n\n".encode())
        while True:
            self._event(*waiting.get())

    def do_DELETE(self) -> None:
        if not self._is_foreign():
            self.server.sessions.discard(self.headers.get("Mcp-Session-Id", ""))
            self._head(200)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        body = self.rfile.read(int(length) if length.isdecimal() else 0)
        if self._is_foreign():
            return
        if self.path != "/mcp" and self.path not in self.server.streams:
            self._head(405 if self.path == "/sse" else 404)
            return
        try:
            message = self.server.fake.receive(body)
        except RpcError as refusal:
            self._send(400, envelope(None, error=refusal.error), {})
            return
        if self.path == "/mcp":
            self._streamable(message)
            return
        response, faults = self.server.fake.answer(message)
        self._head(202)
        if response:
            self.server.streams[self.path].put((response, faults))

    def _streamable(self, message: Json) -> None:
        fake, session = self.server.fake, self.headers.get("Mcp-Session-Id")
        version = claimed_version(message) if fake.era != "handshake" else None
        opens = message.get("method") == "initialize"
        mirrored = (self.headers.get("MCP-Protocol-Version"), self.headers.get("Mcp-Method"))
        if version and mirrored != (version, message.get("method")):
            self._refuse(400, message, RpcError(-32020, "The headers do not match the body"))
            return
        if not (version or opens or fake.era == "stateless" or session in self.server.sessions):
            self._refuse(404 if session else 400, message, RpcError(-32600, "No such session"))
            return
        response, faults = fake.answer(message)
        if response is None:
            self._head(202)
            return
        session = os.urandom(8).hex() if opens and "result" in response else None
        self.server.sessions.update([session] if session else [])
        code = response.get("error", {}).get("code")
        self._send(_STATELESS_STATUS.get(code, 200) if version or opens else 200, response, faults, session)

    def _is_foreign(self) -> bool:
        foreign = urlsplit(self.headers.get("Origin", "//localhost")).hostname not in (
            "localhost",
            "127.0.0.1",
        )
        if foreign:
            self._head(403)
        return foreign

    def _refuse(self, status: int, message: Json, refusal: RpcError) -> None:
        self._send(status, envelope(message.get("id"), error=refusal.error), {})

    def _send(self, status: int, response: Json, faults: Json, session: str | None = None) -> None:
        if status == 200 and self.server.fake.fixture.get("streams"):
            self._head(status, _STREAM, session)
            self._event(response, faults)
        else:
            self._head(status, "application/json", session)
            commit_faults(faults, self.wfile.write)
            self.wfile.write(json.dumps(response).encode())

    def _event(self, response: Json, faults: Json) -> None:
        commit_faults(faults, self.wfile.write)
        self.wfile.write(f"event: message\ndata: {json.dumps(response)}\n\n".encode())

    def _head(self, status: int, kind: str | None = None, session: str | None = None) -> None:
        self.send_response(status)
        self.send_header(*(("Content-Type", kind) if kind else ("Content-Length", "0")))
        if session:
            self.send_header("Mcp-Session-Id", session)
        self.end_headers()


def serve_http(fake: FakeServer, port: int) -> None:
    with _Site(fake, port) as site:
        print(f"http://127.0.0.1:{site.server_port}/mcp", flush=True)
        site.serve_forever()
