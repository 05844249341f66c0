"""The server passes the `mcp.*` contracts with no warning, on both transports."""

import json
import shlex
import threading
from contextlib import closing
from dataclasses import replace

from cortex_ref.memory import Api, Store
from cortex_ref.memory.server import Server
from cortex_ref.profiles import PROFILES
from cortex_ref.tools.endpoint import Endpoint
from reference.support import CORTEX_REF
from support import hookproof
from tools.clients import BEARER, TOKEN


class SignedIn(Api):
    """The probe sends no token."""

    def handle(self, request):
        return super().handle(replace(request, headers={**request.headers, **BEARER}))


def passed(server, folder):
    checked = hookproof("check", "--mcp", server, "--strict", "--format", "json", cwd=folder)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    [target] = json.loads(checked.stdout)["targets"]
    return {result["contract"] for result in target["results"] if result["status"] == "pass"}


def test_over_stdio(tmp_path):
    assert len(passed(shlex.join([*CORTEX_REF, "mcp"]), tmp_path)) > 10


def test_over_http(tmp_path):
    with (
        closing(Store(mode="server")) as store,
        closing(Endpoint(store, PROFILES["agent"], tmp_path)) as mcp,
        Server(SignedIn(store, TOKEN, mcp=mcp), "127.0.0.1", 0) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            assert passed(f"{server.url}/mcp", tmp_path) >= {"mcp.http.origin", "mcp.http.headers"}
        finally:
            server.shutdown()
