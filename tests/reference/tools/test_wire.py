"""The server passes the `mcp.*` contracts with no warning, on both transports."""

import json
import shlex
import threading
from contextlib import closing

from cortex_ref.memory import Api, Store
from cortex_ref.memory.server import HttpServer
from cortex_ref.profiles import PROFILES
from cortex_ref.tools.endpoint import Endpoint
from reference.support import CORTEX_REF
from reference.tools.clients import TOKEN
from support import hookproof


def passed(server, folder, **env):
    checked = hookproof(
        "check", "--mcp", server, "--mcp-call=*", "--strict", "--format", "json", cwd=folder, env=env
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
    [target] = json.loads(checked.stdout)["targets"]
    return {result["contract"] for result in target["results"] if result["status"] == "pass"}


def test_over_stdio(tmp_path):
    assert len(passed(shlex.join([*CORTEX_REF, "mcp"]), tmp_path)) > 10


def test_over_http(tmp_path):
    with (
        closing(Store(mode="server")) as store,
        closing(Endpoint(store, PROFILES["agent"], tmp_path)) as mcp,
        HttpServer(Api(store, TOKEN, mcp=mcp), "127.0.0.1", 0) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            url = f"{server.url}/mcp"
            assert hookproof("check", "--mcp", url).returncode == 127
            assert passed(url, tmp_path, HOOKPROOF_MCP_TOKEN=TOKEN) >= {"mcp.http.origin", "mcp.http.headers"}
        finally:
            server.shutdown()


def test_a_token_is_not_sent_in_the_clear():
    refused = hookproof("check", "--mcp", "http://memory.invalid/mcp", env={"HOOKPROOF_MCP_TOKEN": TOKEN})
    assert refused.returncode == 2 and "plain HTTP" in refused.stderr
