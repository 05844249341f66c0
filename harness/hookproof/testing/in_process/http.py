"""Answer `requests`, through responses, and urllib from a fake."""

import io
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from hookproof.fakes.http import Reply, on_the_wire
from hookproof.model.activity import Request

Answerer = Callable[[Request], Reply | None]  # None stands for a connection that is refused

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")


@contextmanager
def fake_http(answer: Answerer) -> Iterator[None]:
    """A stall is a timeout at once."""
    from responses import RequestsMock

    with (
        RequestsMock(assert_all_requests_are_fired=False) as mock,
        patch("urllib.request.AbstractHTTPHandler.do_open", staticmethod(partial(_for_urllib, answer))),
        patch("urllib.request.ProxyHandler.proxy_open", return_value=None),
    ):
        for method in _METHODS:
            mock.add_callback(method, re.compile(".*"), partial(_for_requests, answer), content_type=None)
        yield


def _request(method: str, url: str, headers: Mapping[str, Any], body: Any) -> Request:
    aim, body = urlsplit(url), body or b""
    secure = aim.scheme == "https"
    data = body.encode() if isinstance(body, str) else body if isinstance(body, bytes) else b"".join(body)
    target = (aim.path or "/") + (f"?{aim.query}" if aim.query else "")
    lowered = {name.lower(): str(value) for name, value in headers.items()}
    port = aim.port or (443 if secure else 80)
    return Request(method, aim.hostname or "", port, target, lowered, data, secure)


def _for_requests(answer: Answerer, prepared: Any) -> tuple[int, dict[str, str], bytes]:
    from requests import ConnectionError, ReadTimeout

    reply = answer(_request(prepared.method, prepared.url, prepared.headers, prepared.body))
    if not reply or reply.stall or reply.raw:
        raise (ReadTimeout if reply and reply.stall else ConnectionError)(f"{prepared.url} gives no answer")
    return reply.status, {"content-type": reply.content_type, **reply.headers}, reply.body


def _for_urllib(answer: Answerer, _: object, sent: Any, **__: object) -> Any:
    """http.client reads the reply, so that a bad one fails as it would on a socket."""
    from http.client import HTTPResponse
    from urllib.error import URLError

    reply = answer(_request(sent.get_method(), sent.full_url, dict(sent.header_items()), sent.data))
    if not reply:
        raise URLError(ConnectionRefusedError("Connection refused"))
    if reply.stall:
        raise TimeoutError("timed out")
    socket: Any = SimpleNamespace(makefile=lambda _: io.BufferedReader(io.BytesIO(on_the_wire(reply))))
    response: Any = HTTPResponse(socket, method=sent.get_method())
    response.begin()
    response.url, response.msg = sent.full_url, response.reason
    return response
