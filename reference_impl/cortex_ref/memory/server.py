"""The API on a socket."""

import re
import socket
import socketserver
import string
import sys
import traceback
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import quote

from cortex_ref.memory.api import Api
from cortex_ref.memory.errors import CortexError, Forbidden, Invalid, Unavailable
from cortex_ref.memory.fields import whole_number
from cortex_ref.memory.messages import BODY_TOO_LARGE, MAX_BODY_BYTES, Request, Response, failure, refusal
from cortex_ref.memory.settings import is_loopback

MAX_DISCARDED_BYTES = 16 * MAX_BODY_BYTES


class HttpServer(socketserver.ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # There it lets two servers share a port.
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, api: Api, host: str, port: int) -> None:
        self.api = api
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise Unavailable(f"cannot listen on {host} port {port}: {error.strerror}") from error

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Hooks hang up when their deadline passes. That is no fault of the server.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: HttpServer
    protocol_version = "HTTP/1.1"
    timeout = 10
    disable_nagle_algorithm = True

    def _serve(self) -> None:
        try:
            body = self._read_body()
            self._refuse_web_pages()
        except CortexError as error:
            self.close_connection = True
            self._send(refusal(error))
            return
        # The base class reads the target as Latin-1, and some clients send raw UTF-8.
        target = quote(self.path, safe=string.punctuation, encoding="latin-1")
        try:
            response = self.server.api.handle(Request(self.command, target, dict(self.headers.items()), body))
        except Exception:
            traceback.print_exc()
            response = failure(500, "internal", "the server failed; its standard error has the cause")
        self._send(response)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _read_body(self) -> bytes:
        if "Transfer-Encoding" in self.headers:
            raise Invalid("send the body with Content-Length, not Transfer-Encoding", "invalid_request")
        declared = self.headers.get("Content-Length", "0").strip()
        length = whole_number("Content-Length", declared, least=0, code="invalid_request")
        # An oversized body is read too: closing on unread data would reset the reply.
        body = self.rfile.read(min(length, MAX_DISCARDED_BYTES))
        if length > MAX_BODY_BYTES:
            raise Invalid(BODY_TOO_LARGE, "invalid_request")
        if len(body) < length:
            raise Invalid("the request body is shorter than its Content-Length", "invalid_request")
        return body

    def _refuse_web_pages(self) -> None:
        """Any site can make a browser call loopback, and so plant text that an agent will read."""
        host = re.sub(r":[0-9]*$", "", self.headers.get("Host", "localhost")).strip("[]")
        if not self.server.api.token and ("Origin" in self.headers or not is_loopback(host)):
            raise Forbidden("without CORTEX_HTTP_TOKEN, a request needs a loopback Host and no Origin header")

    def _send(self, response: Response) -> None:
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        self.close_connection = True
        self._send(failure(code, "invalid_request", HTTPStatus(code).phrase))

    def log_message(self, format: str, *args: Any) -> None:
        """Keep no access log: targets hold what users search for."""
