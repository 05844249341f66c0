"""The official SDK's client, for tests that are not async, and the servers that it talks to."""

import json
import os
import subprocess
from contextlib import closing, contextmanager

from anyio.from_thread import start_blocking_portal

from cortex_ref.memory import Store
from cortex_ref.profiles import PROFILES
from reference.support import CORTEX_REF

TOKEN = "sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}


class Tools:
    """`tools.save(...)` calls `cortex_save`, and gives its answer, parsed if it is JSON."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def names(self):
        return [tool.name for tool in self.portal.call(self.client.list_tools).tools]

    def result(self, name, /, **arguments):
        return self.portal.call(self.client.call_tool, f"cortex_{name}", arguments)

    def text(self, name, /, **arguments):
        result = self.result(name, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def error(self, name, /, **arguments):
        result = self.result(name, **arguments)
        assert result.is_error and json.loads(result.content[0].text) == result.structured_content
        return "{code}: {message}".format(**result.structured_content["error"])

    def note(self, title, content="A note.", **fields):
        """The id of a new memory."""
        [saved] = self.save(title=title, content=content, **fields)["observation_ref"].values()
        return saved

    def __getattr__(self, name):
        return lambda **arguments: json.loads(self.text(name, **arguments))


@contextmanager
def connected(server, **options):
    from mcp import Client

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **options)) as client,
    ):
        yield Tools(portal, client)


@contextmanager
def in_process(mode="local", path=":memory:", profile="agent"):
    from cortex_ref.tools.server import mcp_server
    from cortex_ref.tools.toolbox import Toolbox

    with (
        closing(Store(path, mode=mode)) as store,
        connected(mcp_server(Toolbox(store, PROFILES[profile]))) as tools,
    ):
        tools.store = store
        yield tools


def environment(database, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CORTEX_")}
    return inherited | {"CORTEX_DB": str(database), "CORTEX_HTTP_PORT": "0"} | settings


@contextmanager
def serving(database, *options, cwd=None, **settings):
    """The port of `cortex-ref serve`, which must then stop cleanly."""
    argv, env = [*CORTEX_REF, "serve", *options], environment(database, **settings)
    with subprocess.Popen(argv, env=env, cwd=cwd, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(process.stderr.readline().rpartition(":")[2])
            process.terminate()
            assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)
        finally:
            process.kill()


def titles(found):
    return [each["title"] for each in found]
