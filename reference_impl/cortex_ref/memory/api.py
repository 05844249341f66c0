"""The HTTP API as a function from request to response."""

import hmac

from cortex_ref.memory.errors import CortexError, NotFound
from cortex_ref.memory.messages import Handler, Request, Response, failure, refusal
from cortex_ref.memory.routes import ROUTES, Handlers
from cortex_ref.memory.store import Store


class Api:
    """Safe to share between threads. With a token, /mcp and every route under /api ask for it."""

    def __init__(self, store: Store, token: str | None = None, *, mcp: Handler | None = None) -> None:
        self._mcp = mcp
        self.store = store
        self.token = token

    def handle(self, request: Request) -> Response:
        try:
            return self._dispatch(request)
        except CortexError as error:
            return refusal(error)

    def _dispatch(self, request: Request) -> Response:
        segments = request.segments()
        mcp = self._mcp if segments == ["mcp"] else None
        if (mcp or segments[0] == "api") and not self._authorised(request):
            message = "send the server's token as 'Authorization: Bearer' or 'X-API-Key'"
            return failure(401, "unauthorized", message, {"WWW-Authenticate": 'Bearer realm="cortex"'})
        if mcp:
            return mcp(request)
        handlers, ids = _route(segments)
        if request.method not in handlers:
            allowed = ", ".join(handlers)
            return failure(405, "invalid_request", f"this route takes {allowed}", {"Allow": allowed})
        return handlers[request.method](self.store, request, *ids)

    def _authorised(self, request: Request) -> bool:
        if not self.token:
            return True
        scheme, _, bearer = (request.header("Authorization") or "").partition(" ")
        offers = [bearer if scheme.lower() == "bearer" else "", request.header("X-API-Key") or ""]
        return any(hmac.compare_digest(offer.strip().encode(), self.token.encode()) for offer in offers)


def _route(segments: list[str]) -> tuple[Handlers, list[str]]:
    for pattern, handlers in ROUTES.items():
        parts = pattern.split("/")
        pairs = list(zip(parts, segments, strict=False))
        if len(parts) == len(segments) and all(part in ("{id}", segment) for part, segment in pairs):
            return handlers, [segment for part, segment in pairs if part == "{id}"]
    raise NotFound("no such route")
