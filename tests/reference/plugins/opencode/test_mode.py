"""Asking an HTTPS server which mode it is in."""

import shutil
import ssl
import subprocess
import threading

import pytest

from cortex_ref.memory import Response
from cortex_ref.memory.server import HttpServer
from reference.plugins.opencode.support import needs_bun

pytestmark = [needs_bun, pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not on PATH")]
SELF_SIGN = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    argv = [*SELF_SIGN.split(), "-out", "cert.pem", "-keyout", "key.pem"]
    subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    return folder / "cert.pem", folder / "key.pem"


@pytest.fixture
def https(api, keys):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*keys)
    with HttpServer(api, "127.0.0.1", 0) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield {"CORTEX_SERVER_URL": server.url.replace("http", "https"), "NODE_EXTRA_CA_CERTS": str(keys[0])}
        server.shutdown()


@pytest.mark.parametrize(
    ("statuses", "modes"),
    [
        ([200], ["server", "server"]),
        ([403], ["server", "server"]),
        ([404], ["local", "local"]),
        ([503, 200], ["local", "server"]),
    ],
)
def test_the_server_is_asked_until_it_gives_a_verdict(start, api, https, statuses, modes):
    api.override = lambda request: Response(statuses[len(api.requests) - 1], {}, b"{}")
    host = start(https | {"CORTEX_HTTP_TOKEN": "t0ken"})
    for mode in modes:
        assert f"({mode} mode)" in host.system()
    asked = [(request.target, request.headers["Authorization"]) for request in api.requests]
    assert asked == [("/api/me", "Bearer t0ken")] * len(statuses)


def test_without_a_token_nothing_is_asked(start, api, https):
    assert "(local mode)" in start(https).system()
    assert api.requests == []
