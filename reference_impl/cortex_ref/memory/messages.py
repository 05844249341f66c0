"""HTTP requests and responses as plain values."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, unquote

from cortex_ref.memory.errors import CortexError, Invalid

MAX_BODY_BYTES = 1024 * 1024
BODY_TOO_LARGE = f"the request body is over the limit of {MAX_BODY_BYTES} bytes"


@dataclass(frozen=True)
class Request:
    """`target` is the path and query as sent, still percent-encoded."""

    method: str
    target: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers.items() if key.lower() == name.lower()), None)

    def segments(self) -> list[str]:
        # Split before decoding: an id may hold an encoded slash.
        path = self.target.partition("?")[0].removeprefix("/")
        try:
            return [unquote(segment, errors="strict") for segment in path.split("/")]
        except UnicodeDecodeError:
            raise Invalid("the path is not valid UTF-8", "invalid_utf8") from None

    def query(self) -> dict[str, str]:
        try:
            return dict(parse_qsl(self.target.partition("?")[2], errors="strict"))
        except UnicodeDecodeError:
            raise Invalid("the query is not valid UTF-8", "invalid_utf8") from None

    def json(self) -> dict[str, Any]:
        if len(self.body) > MAX_BODY_BYTES:
            raise Invalid(BODY_TOO_LARGE, "invalid_request")
        try:
            document = json.loads(self.body.decode())
        except UnicodeDecodeError:
            raise Invalid("the request body is not valid UTF-8", "invalid_utf8") from None
        except (ValueError, RecursionError) as error:
            raise Invalid(f"the request body is not JSON: {error}", "invalid_json") from None
        if not isinstance(document, dict):
            raise Invalid("the request body must be a JSON object", "invalid_json")
        return document


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


Handler = Callable[[Request], Response]


def reply(status: int, document: object, headers: Mapping[str, str] | None = None) -> Response:
    body = json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n"
    return Response(status, {"Content-Type": "application/json", **(headers or {})}, body.encode())


def failure(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply(status, {"error": message[:200], "code": code}, headers)


def refusal(error: CortexError) -> Response:
    return failure(error.status, error.code, str(error))
