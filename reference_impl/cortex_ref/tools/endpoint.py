"""`/mcp` in server mode. The SDK takes a second to import, so it is loaded by the first request."""

import re
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from cortex_ref.memory import Request, Response, Store
from cortex_ref.memory.errors import Forbidden
from cortex_ref.memory.messages import Handler
from cortex_ref.memory.settings import is_loopback


class Endpoint:
    def __init__(self, store: Store, tools: Sequence[str], code_root: Path) -> None:
        self._toolbox_of = store, tools, code_root
        self._handler: Handler | None = None
        self._lock = threading.Lock()
        self._open = ExitStack()

    def __call__(self, request: Request) -> Response:
        origin = request.header("Origin")
        if origin is not None and not is_loopback(re.sub(r"^https?://|:[0-9]+$", "", origin).strip("[]")):
            raise Forbidden("/mcp takes no request from a web page that is not on loopback")
        return self._loaded()(request)

    def _loaded(self) -> Handler:
        with self._lock:
            if self._handler is None:
                from cortex_ref.tools.server import streamable_http
                from cortex_ref.tools.toolbox import Toolbox

                self._handler = self._open.enter_context(streamable_http(Toolbox(*self._toolbox_of)))
            return self._handler

    def close(self) -> None:
        with self._lock:
            self._open.close()
