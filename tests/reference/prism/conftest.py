"""A manager that a plain test can call, and fake plugins for it."""

import asyncio
import json
import shlex
import threading

import pytest

from cortex_ref.prism import Manager
from hookproof.fakes import mcp as fake


class Driver:
    """The manager's loop runs in a thread, so that its timers go on while a test waits."""

    def __init__(self, home):
        self.home, self.manager, self._loop = home, Manager(home), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def start(self, method, *arguments, **options):
        coroutine = getattr(self.manager, method)(*arguments, **options)
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def __getattr__(self, method):
        return lambda *arguments, **options: self.start(method, *arguments, **options).result(90)

    def text(self, *arguments, **options):
        return "".join(block["text"] for block in self.call(*arguments, **options)["content"])

    def records(self, name, event):
        return [record for record in self.manager.audit.latest(name, 10**6) if record["event"] == event]

    def close(self):
        self.start("__aexit__").result(90)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


@pytest.fixture
def manager(tmp_path):
    driver = Driver(tmp_path / "home")
    driver.start("__aenter__").result()
    yield driver
    driver.close()


@pytest.fixture
def plugin(tmp_path):
    """Writes a plugin named `fake`. Its tool `echo` answers with its arguments."""

    def write(replies=None, server=None, **fields):
        folder = tmp_path / "my plugin"
        folder.mkdir(exist_ok=True)
        tools = [{"name": name, "reply": reply} for name, reply in {"echo": {}, **(replies or {})}.items()]
        (folder / "server.json").write_text(json.dumps({"tools": tools, **(server or {})}))
        fields.setdefault("entryPoint", shlex.join(fake.command("server.json", "record.jsonl")))
        manifest = {"name": "fake", "version": "1.0.0", "type": "mcp", **fields}
        (folder / "manifest.json").write_text(
            json.dumps({k: v for k, v in manifest.items() if v is not None})
        )
        return folder

    return write
