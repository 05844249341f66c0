"""Talking to the server that is checked."""

import json
import os
import re
import sys
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from hookproof import Blocked, Target, UsageError
from hookproof.common.lazy import lazy
from hookproof.engine.lab import Lab
from hookproof.fakes.http import is_local
from hookproof.model.activity import Request
from hookproof.sandbox.clock import stretched
from hookproof_contracts.cortex.fake import TOKEN
from hookproof_contracts.cortex.names import TOKEN_VARIABLE
from hookproof_contracts.cortex.server.names import FAKES, OWN, SERVED
from hookproof_contracts.cortex.service import SERVICE

REFERENCE_COMMAND = [sys.executable, "-P", "-c", "from cortex_ref.cli import main; raise SystemExit(main())"]
UUID = r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TIMEOUT = 15
_LONGEST_START = 60


@dataclass(frozen=True)
class HttpAnswer:
    asked: str
    status: int
    body: Any  # None where it is not JSON

    def __getitem__(self, key: str) -> Any:
        return self.body.get(key) if isinstance(self.body, dict) else None


Send = Callable[[str, str, Mapping[str, str], bytes], tuple[int, bytes]]


class ServerEvidence:
    """All that a check writes goes under project names of its own, so that it meets no real data."""

    def __init__(self, target: Target, lab: Lab) -> None:
        self._target, self._lab = target.path, lab
        self.token = TOKEN if target.path in OWN else os.environ.get(TOKEN_VARIABLE, "")

    def hold(self, name: str, conversation: Callable[[Self], None]) -> Future[None]:
        return self._lab.start(
            f"{self._target}: {name}", lambda: conversation(self), key=name, mostly_waits=True
        )

    def new_project(self) -> str:
        return f"hookproof-{uuid.uuid4().hex[:12]}"

    def ask(
        self, method: str, target: str, body: object = None, headers: Mapping[str, str] | None = None
    ) -> HttpAnswer:
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        is_usual = headers is None
        if headers is None:
            headers = {"authorization": f"Bearer {self.token}"} if self.token else {}
        status, reply = self._send(method, target, {"content-type": "application/json", **headers}, data)
        if status == 401 and is_usual:
            raise UsageError(f"{self._target} wants a token: set {TOKEN_VARIABLE} to it")
        try:
            return HttpAnswer(f"{method} {target}", status, json.loads(reply))
        except (ValueError, RecursionError):
            return HttpAnswer(f"{method} {target}", status, None)

    @lazy
    def _send(self) -> Send:
        if self._target not in FAKES:
            return _over_http(self._serve() if self._target == SERVED else self._target, self.token)
        fake = SERVICE.start({"mode": FAKES[self._target], "token": self.token}, {})  # as authors get it

        def send(method: str, target: str, headers: Mapping[str, str], body: bytes) -> tuple[int, bytes]:
            reply = fake.reply(Request(method, "localhost", 0, target, headers, body), 0)
            return (reply.status, reply.body) if reply else (0, b"")

        return send

    def _serve(self) -> str:
        settings = {
            "CORTEX_DB": str(self._lab.sandboxes.folder() / "cortex.db"),
            "CORTEX_HTTP_HOST": "127.0.0.1",
            "CORTEX_HTTP_PORT": "0",
            "CORTEX_MODE": "local",
            TOKEN_VARIABLE: self.token,
        }
        argv = [*REFERENCE_COMMAND, "serve"]
        self._lab.on_close((serving := ExitStack()).close)
        process = serving.enter_context(
            self._lab.sandboxes.unconfined.running(argv, {**os.environ, **settings})
        )
        process.wait(_LONGEST_START, until=lambda: b"\n" in process.stderr)
        announced = process.stderr.decode(errors="replace").partition("\n")[0]
        if not (url := re.search(r"http://\S+", announced)):
            raise Blocked(
                f"`cortex-ref serve` did not start: {announced.strip()}", "run it by hand to see why"
            )
        return url[0]


def _over_http(url: str, token: str) -> Send:
    import http.client

    try:
        address = urlsplit(url)
        host, port = address.hostname or "", address.port
    except ValueError as error:
        raise UsageError(f"{url}: {error}") from None
    if token and address.scheme == "http" and not is_local(host):
        raise UsageError(f"{url}: a token is not sent over plain HTTP off loopback; use https://")
    kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection

    def send(method: str, target: str, headers: Mapping[str, str], body: bytes) -> tuple[int, bytes]:
        try:
            with closing(kind(host, port, timeout=stretched(_TIMEOUT))) as connection:
                connection.connect()
                # A server may refuse a large body, and answer, before all of it is sent.
                with suppress(ConnectionError):
                    connection.request(method, address.path.rstrip("/") + target, body, dict(headers))
                response = connection.getresponse()
                return response.status, response.read(4 * 1024 * 1024)
        except (http.client.HTTPException, ConnectionResetError, TimeoutError):
            return 0, b""
        except (OSError, ValueError) as error:
            raise Blocked(
                f"No server can be reached at {url}: {error}.", "start it, or correct the URL"
            ) from None

    return send
