"""How a timeline words what the network got."""

from hookproof.engine.timelines import LONGEST_TEXT
from hookproof.fakes.http import Request


def request_as_text(request: Request) -> str:
    """Without its headers, which is where credentials travel."""
    body = request.body[: LONGEST_TEXT * 8].decode(errors="replace")
    return f"{request.method} {request.host}:{request.port}{request.target}\n{body}".rstrip()


def attempt_as_text(host: str, port: object, target: str = "") -> str:
    return f"tried {host}:{port}{target}"
