import threading
from contextlib import closing

import pytest

from cortex_ref.memory import Store
from cortex_ref.memory.server import HttpServer
from reference.support import Clock, Plugin, RecordingApi


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def api(clock):
    with closing(Store(":memory:", clock=clock)) as store:
        yield RecordingApi(store)


@pytest.fixture
def port(api):
    with HttpServer(api, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server.server_address[1]
        api.released.set()
        server.shutdown()


@pytest.fixture
def plugin(tmp_path, port):
    return Plugin(tmp_path, port)
