"""Ways in which the fake server misbehaves, and the faults that the plugins of every host meet."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from hookproof.fakes.http import Reply
from hookproof.model.activity import Request
from hookproof_contracts.cortex.fake import TOKEN, Tamper

SECRETS = {"the token": TOKEN, "the prompt": "zebra-prompt", "the report": "zebra-report"}
WRONG = "invalid_response"  # the outcome of a reply that makes no sense
_OUTCOMES = {401: "unauthorized", 403: "forbidden", 409: "conflict", 500: "unavailable"}


class ServerFault(NamedTuple):
    name: str  # completes "With ..."
    outcome: str  # what a plugin that reports outcomes should call it
    tamper: Tamper


def answering(status: int, body: bytes | None = None) -> Tamper:
    """By default the error repeats the token and the request, as a careless server's might."""
    return lambda request, _: Reply(
        status, json.dumps({"error": f"{TOKEN} {request.body[:300]!r}"}).encode() if body is None else body
    )


def stalling(*_: object) -> Reply:
    return Reply(stall=True)


def past_sessions(tamper: Tamper) -> Tamper:
    """A hook may check its first reply with care, and trust the next."""
    return lambda request, honestly: (
        honestly() if "/sessions" in request.target else tamper(request, honestly)
    )


def altering(key: str) -> Callable[[dict[str, object]], object]:
    return lambda record: {**record, key: 0 if isinstance(record[key], int) else "altered"}


def rewriting(change: Callable[[Any], Any], route: str = "") -> Tamper:
    """Answer honestly, then change the JSON of a successful reply to a matching `METHOD /path`."""

    def tamper(request: Request, honestly: Callable[[], Reply]) -> Reply:
        reply = honestly()
        if reply.status >= 300 or route not in f"{request.method} {request.target}":
            return reply
        return Reply(reply.status, json.dumps(change(json.loads(reply.body))).encode())

    return tamper


def knowing_each_session(request: Request, honestly: Callable[[], Reply]) -> Reply:
    """As after a restart of the host: each session that a plugin creates is there already."""
    if (request.method, request.target) == ("POST", "/api/sessions"):
        honestly()
    return honestly()


ERROR_STATUSES = [
    ServerFault(f"a server that answers {status}", outcome, answering(status))
    for status, outcome in _OUTCOMES.items()
]
ON_MEMORIES_ALONE = [
    ServerFault("a server that fails only on memories", "unavailable", past_sessions(answering(500))),
    ServerFault("a server that stalls only on memories", "timeout", past_sessions(stalling)),
]
WRONG_BODIES = [
    ServerFault("empty replies", WRONG, answering(200, b"")),
    ServerFault("replies that are not JSON", WRONG, answering(200, b"<html>Sign in</html>")),
    ServerFault("another route's replies", WRONG, answering(200, b'{"status":"ok"}')),
]
