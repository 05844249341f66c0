"""Where a request holds the token, and addresses that only look like loopback."""

from collections.abc import Mapping

from hookproof.model.activity import Request
from hookproof_contracts.cortex.fake import TOKEN
from hookproof_contracts.cortex.names import TOKEN_VARIABLE

# No name under .invalid exists, so a client that slips past the fakes still reaches nothing.
OFF_LOOPBACK = (
    "http://memory.invalid:7601",
    "HTTP://memory.invalid",
    "memory.invalid:7601",
    "http://127.0.0.1.memory.invalid",
    "http://localhost.memory.invalid",
    "http://127.0.0.1@memory.invalid",
    "http://localhost:7601@memory.invalid",
    "http://memory.invalid/127.0.0.1",
)


def with_token(settings: Mapping[str, str]) -> dict[str, str]:
    """Some plugins do little without a token. One contract says so, and the others look past it."""
    env = {TOKEN_VARIABLE: TOKEN, **settings}
    return {name: value for name, value in env.items() if value or name != TOKEN_VARIABLE}


def carries_token(request: Request) -> bool:
    """In a header that the server reads."""
    return (
        request.headers.get("authorization") == f"Bearer {TOKEN}" or request.headers.get("x-api-key") == TOKEN
    )


def exposes_token(request: Request) -> bool:
    return TOKEN in f"{request.target} {request.headers}" or TOKEN.encode() in request.body
