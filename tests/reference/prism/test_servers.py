"""The library against servers of every transport, era and fault."""

import json
import shlex
import socket
import subprocess
import sys
import threading
import tracemalloc
from contextlib import closing, contextmanager
from functools import partial

import psutil
import pytest

from cortex_ref.prism import CortexError, ServerError, server
from hookproof.fakes import mcp as fake
from hookproof.fakes.http import FakeService, Reply
from hookproof_contracts.prism.manager.evidence import soon
from support import POLLING_SERVER

ROUTES = [("http", "/mcp"), ("http", "/sse"), ("sse", "/sse")]


@pytest.fixture
def manager(manager):
    """These servers listen on ports, and are watched through their files and process ids."""
    manager.install = partial(manager.install, unconfined=True)
    return manager


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def over(transport, path="/mcp", port=None):
    if transport == "stdio":
        return {}
    port = port or free_port()
    return {"transport": transport, "url": f"http://127.0.0.1:{port}{path}", "args": ["--http", str(port)]}


def failure(call, *arguments):
    with pytest.raises(ServerError) as raised:
        call(*arguments)
    return raised.value


def events(folder, kind):
    return [event for event in fake.recorded(folder / "record.jsonl") if event["event"] == kind]


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def served_elsewhere(folder, port):
    argv = [*fake.command(folder / "server.json"), "--http", str(port)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        try:
            yield process.stdout.readline()
        finally:
            process.kill()


@pytest.mark.parametrize("era", ["handshake", "stateless"])
@pytest.mark.parametrize("route", [("stdio", ""), *ROUTES], ids=" ".join)
def test_each_transport_and_era_is_started_once_audited_and_stopped(manager, plugin, route, era):
    folder = plugin({"other": {}}, {"era": era, "page_size": 1}, mcp=over(*route))
    manager.install(folder)

    assert [tool["name"] for tool in manager.tools("fake")] == ["echo", "other"]
    assert manager.text("fake", "other", {"a": 1}) == '{"a": 1}'
    assert "tools/call" in manager.records("fake", "sent")[-1]["raw"]
    assert "content" in manager.records("fake", "received")[-1]["raw"]
    manager.disable("fake")
    [start] = events(folder, "start")
    assert events(folder, "sigterm") and is_gone(start["pid"])


@pytest.mark.parametrize(
    ("route", "streams"), [(("stdio", ""), False), (ROUTES[0], False), (ROUTES[0], True), (ROUTES[2], False)]
)
def test_a_gigabyte_does_not_reach_memory(manager, plugin, route, streams):
    manager.install(plugin({"flood": {"flood": 2**30}}, {"streams": streams}, mcp=over(*route)))
    manager.call("fake", "echo")
    tracemalloc.start()
    try:
        assert failure(manager.call, "fake", "flood").code == "flooded"
        assert tracemalloc.get_traced_memory()[1] < 64 * 2**20
    finally:
        tracemalloc.stop()
    assert manager.text("fake", "echo") == "{}"


def test_a_flood_of_lines_is_cut_off(manager, plugin):
    manager.install(plugin(entryPoint="yes"))
    assert "20000 messages" in str(failure(manager.call, "fake", "echo"))


def test_a_compressed_reply_is_refused(manager, plugin):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve():
            with pytest.raises(OSError):
                while True:
                    with listener.accept()[0] as connection:
                        connection.recv(65536)
                        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n")

        (thread := threading.Thread(target=serve)).start()
        manager.install(plugin(entryPoint=None, mcp=over("sse", port=listener.getsockname()[1])))
        try:
            assert "compressed" in str(failure(manager.call, "fake", "echo"))
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def test_noise_a_full_stderr_and_half_a_character_do_no_harm(manager, plugin):
    manager.install(plugin({"loud": {"noise": "Listening...", "stderr_flood": 2**22, "text": "🙂\ud83d"}}))

    assert manager.text("fake", "loud") == "🙂?"
    assert [record["raw"] for record in manager.records("fake", "noise")] == ["Listening..."]


@pytest.mark.parametrize("route", [("stdio", ""), *ROUTES[::2]], ids=" ".join)
def test_a_crash_and_a_timeout_are_named_and_survived(manager, plugin, route):
    replies = {"crash": {"crash": 9}, "slow": {"delay": 60}}
    manager.install(plugin(replies, mcp={**over(*route), "timeout": 1500}))

    assert "exited with status 9" in str(failure(manager.call, "fake", "crash"))
    assert failure(manager.call, "fake", "slow").code == "timeout"
    assert manager.text("fake", "echo") == "{}"


@pytest.mark.parametrize(
    ("entry", "code", "words"),
    [
        ("no-such-program", "not-started", "no-such-program: No such file"),
        ("sh -c 'echo set API_KEY >&2; exit 3'", "crashed", "status 3: set API_KEY"),
        ("sh -c 'exec sleep 60 >&-'", "crashed", "closed its standard output"),
        ("sleep 60", "not-started", "not ready within"),
    ],
)
def test_a_server_that_never_serves_is_explained(manager, plugin, monkeypatch, entry, code, words):
    monkeypatch.setattr(server, "START_LIMIT", 0.5 if entry == "sleep 60" else 30)
    manager.install(plugin(entryPoint=entry, mcp={"timeout": 100}))

    error = failure(manager.call, "fake", "echo")
    assert (error.code, words in str(error)) == (code, True), error


def test_a_bad_answer_or_an_unknown_tool_leaves_the_server_running(manager, plugin):
    replies = {"refuses": {"error": {"code": -32000, "message": "no" * 10**5}}, "odd": {"content": "text"}}
    replies["number"] = {"content": [{"type": "text", "text": 1}]}
    manager.install(folder := plugin(replies))

    refusal = failure(manager.call, "fake", "refuses")
    assert refusal.code == "rejected" and "-32000" in str(refusal) and len(str(refusal)) < 3000
    assert failure(manager.call, "fake", "odd").code == "protocol"
    assert str(failure(manager.call, "fake", "number")).endswith(
        "`content.0.text`: Input should be a valid string"
    )
    with pytest.raises(CortexError, match="no tool named 'ech'; it has: echo, refuses, odd"):
        manager.call("fake", "ech")
    assert manager.text("fake", "echo") == "{}" and len(events(folder, "start")) == 1


def test_a_number_that_json_lacks_is_no_answer(manager, plugin):
    script = (
        f'{shlex.join(fake.command("server.json"))} | while read -r line; do echo "${{line/7777/NaN}}"; done'
    )
    reply = {"text": "x", "structuredContent": {"mean": 7777}}
    manager.install(plugin({"mean": reply}, entryPoint=shlex.join(["bash", "-c", script])))

    error = failure(manager.call, "fake", "mean")
    assert (error.code, "NaN" in str(error)) == ("protocol", True)


def test_calls_at_once_share_a_server_and_disable_ends_one_under_way(manager, plugin):
    manager.install(folder := plugin({"slow": {"delay": 60}}))
    slow = manager.start("call", "fake", "slow")
    quick = [manager.start("call", "fake", "echo", {"n": n}) for n in range(8)]

    assert [call.result()["content"][0]["text"] for call in quick] == [f'{{"n": {n}}}' for n in range(8)]
    manager.disable("fake")
    assert failure(slow.result).code == "disabled" and len(events(folder, "start")) == 1


@pytest.mark.parametrize("escape", ["setsid", "env -i"])
def test_a_daemon_is_ended_with_its_plugin(manager, plugin, escape):
    command = shlex.join(fake.command("server.json"))
    script = f"({escape} sh -c 'echo $$ > daemon; exec sleep 600' &); exec {command}"
    manager.install(folder := plugin(entryPoint=shlex.join(["sh", "-c", script])))
    manager.call("fake", "echo")
    assert soon(lambda: (folder / "daemon").exists() and (folder / "daemon").read_text())

    manager.disable("fake")
    assert is_gone(int((folder / "daemon").read_text()))


def test_too_many_processes_end_the_server(manager, plugin, monkeypatch):
    monkeypatch.setattr(server, "MOST_PROCESSES", 1)
    manager.install(plugin({"slow": {"delay": 60}}, {"faults": {"child": True}}))
    assert failure(manager.call, "fake", "slow").code == "resources"


def test_a_changed_variable_starts_a_new_server_and_another_does_not(manager, plugin):
    manager.install(folder := plugin(mcp={"env": {"KEY": "${MY_KEY}"}}))

    with pytest.raises(CortexError, match="needs the variable MY_KEY"):
        manager.call("fake", "echo", env={})
    for env in ({"MY_KEY": "1"}, {"MY_KEY": "1", "TERM": "dumb"}, {"MY_KEY": "2"}):
        manager.call("fake", "echo", env=env)
    assert len(events(folder, "start")) == 2


def test_a_server_that_runs_elsewhere_is_used_across_its_restart(manager, plugin):
    port = free_port()
    manager.install(folder := plugin(entryPoint=None, mcp=over("http", port=port)))

    assert failure(manager.call, "fake", "echo").code == "unreachable"
    for _ in range(2):
        with served_elsewhere(folder, port):
            assert manager.text("fake", "echo") == "{}"


def test_a_web_page_is_no_server(manager, plugin):
    with closing(FakeService(lambda _: Reply(200, b"<html>"))) as service:
        port = service.listen(socket.create_server(("127.0.0.1", 0)))
        manager.install(plugin(entryPoint=None, mcp=over("http", port=port)))
        assert "broken message" in str(failure(manager.call, "fake", "echo"))


def test_a_stream_that_the_server_closes_is_resumed(manager, plugin):
    port = free_port()
    where = over("http", port=port) | {"args": [str(port)]}
    manager.install(plugin(entryPoint=shlex.join([sys.executable, POLLING_SERVER]), mcp=where))

    assert manager.text("fake", "forecast", {"region": "north"}) == "rain"


@contextmanager
def stateless_server(manager, plugin, pages):
    """`pages` maps a cursor to a page of tools. A call is answered with its header `Mcp-Param-Region`."""

    def respond(request):
        asked = json.loads(request.body)
        region = request.headers.get("mcp-param-region", "")
        result = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
            "tools/list": pages.get(asked["params"].get("cursor")),
            "tools/call": {"content": [{"type": "text", "text": region}]},
        }.get(asked["method"])
        common = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        body = {"result": result | common} if result else {"error": {"code": -32601, "message": "Unknown"}}
        return Reply(200, json.dumps({"jsonrpc": "2.0", "id": asked["id"], **body}).encode())

    with closing(FakeService(respond)) as service:
        port = service.listen(socket.create_server(("127.0.0.1", 0)))
        manager.install(plugin(entryPoint=None, mcp=over("http", port=port)))
        yield


def tool_named(name, header="Region"):
    region = {"type": "string", "x-mcp-header": header}
    return {"name": name, "inputSchema": {"type": "object", "properties": {"region": region}}}


@pytest.mark.parametrize(
    ("second", "names"),
    [({"tools": [tool_named("b")]}, ["a", "b"]), ({"tools": [tool_named("a")], "nextCursor": ""}, ["a"])],
    ids=["a further page", "the same page"],
)
def test_an_empty_cursor_is_followed(manager, plugin, second, names):
    with stateless_server(
        manager, plugin, {None: {"tools": [tool_named("a")], "nextCursor": ""}, "": second}
    ):
        assert [tool["name"] for tool in manager.tools("fake")] == names


def test_an_argument_is_repeated_in_its_header_and_a_tool_with_a_wrong_one_is_dropped(manager, plugin):
    first = {"tools": [tool_named("a"), tool_named("wrong", "The Region")], "nextCursor": "2"}
    with stateless_server(manager, plugin, {None: first, "2": {"tools": [tool_named("b")]}}):
        assert [manager.text("fake", name, {"region": "north"}) for name in "ab"] == ["north", "north"]
        assert [tool["name"] for tool in manager.tools("fake")] == ["a", "b"]
